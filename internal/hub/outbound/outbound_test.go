package outbound

import (
	"net/netip"
	"net/url"
	"testing"
)

// Only the check is run here. Nothing is dialled.
func TestCheck(t *testing.T) {
	guard := Guard{Private: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for address, open := range map[string]bool{
		"127.0.0.1": false, "127.9.9.9": false, "0.0.0.0": false, "10.2.0.1": false, "172.16.0.1": false, "192.168.1.1": false, "169.254.1.1": false, "100.64.0.1": false,
		"224.0.0.1": false, "::1": false, "::": false, "::ffff:127.0.0.1": false, "fe80::1%eth0": false, "fd00::1": false, "64:ff9b::7f00:1": false, "2002:7f00:1::": false,
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "93.184.215.14": true, "2606:2800:21f::1": true,
	} {
		at := netip.AddrPortFrom(netip.MustParseAddr(address), 8443)
		if err := guard.Check(at, true); (err == nil) != open {
			t.Errorf("%s: %v", address, err)
		}
		if plain := guard.Check(at, false) == nil; plain != guard.Private[0].Contains(at.Addr().Unmap()) {
			t.Errorf("plain HTTP to %s: %t", address, plain)
		}
	}
}

func TestAllowed(t *testing.T) {
	hosts := []string{"api.example.test", "*.wild.test", "port.test:8443"}
	for address, want := range map[string]bool{
		"https://api.example.test/x": true, "https://API.example.test.:9": true, "https://a.b.wild.test": true, "https://port.test:8443": true,
		"https://wild.test": false, "https://evilwild.test": false, "https://api.example.test.evil.test": false, "https://api.example.test@evil.test": false, "https://port.test": false,
	} {
		if parsed, _ := url.Parse(address); Allowed(hosts, parsed) != want {
			t.Errorf("%s: want %t", address, want)
		}
	}
	for _, host := range []string{"*", "*.com", "", "https://a.test", "a.test/path", "a.*.test", "user@a.test"} {
		if CheckHost(host) == nil {
			t.Errorf("%q was taken for a host", host)
		}
	}
}
