// Package hubcmd holds the commands that run and administer a hub.
package hubcmd

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kitbag/kitbag/internal/apply"
	"github.com/kitbag/kitbag/internal/cli/console"
	"github.com/kitbag/kitbag/internal/disk"
	"github.com/kitbag/kitbag/internal/hub"
	"github.com/kitbag/kitbag/internal/hub/outbound"
	"github.com/kitbag/kitbag/internal/hub/server"
	"github.com/kitbag/kitbag/internal/hub/store"
	"github.com/kitbag/kitbag/internal/hub/wire"
)

// place is the flags that say where a hub's data is.
type place struct {
	*console.Console
	server.Data
}

func (p *place) addFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVar(&p.Dir, "data", "", "keep the database and the master key in `DIR`, instead of hub/ in the state folder")
	flags.StringVar(&p.Database, "database", "", "use PostgreSQL at this `URL`; also KITBAG_DATABASE")
	flags.StringVar(&p.KeyFile, "master-key-file", "", "read the master key from `FILE`; "+server.KeyVariable+" comes first")
}

func (p *place) resolve() error {
	if p.Database = cmp.Or(p.Database, os.Getenv("KITBAG_DATABASE")); p.Dir != "" {
		return nil
	}
	d, err := disk.New()
	if err == nil {
		p.Dir = filepath.Join(apply.Open(d).Dir, "hub")
	}
	return err
}

// with runs work on the hub.
func (p *place) with(ctx context.Context, level slog.Level, guard outbound.Guard, work func(*hub.Hub) error) error {
	err := p.resolve()
	address, failure := p.Address()
	if err = cmp.Or(err, failure); err != nil {
		return err
	}
	db, err := store.Open(ctx, address)
	if err != nil {
		return err
	}
	h := hub.New(db, slog.New(slog.NewJSONHandler(p.Err, &slog.HandlerOptions{Level: level})), guard)
	return cmp.Or(work(h), h.Close())
}

func parseRanges(flag string, texts []string) (ranges []netip.Prefix, err error) {
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil {
			text = netip.PrefixFrom(address, address.BitLen()).String()
		}
		parsed, err := netip.ParsePrefix(text)
		if err != nil {
			return nil, console.Usagef("--%s takes ranges such as 10.0.0.0/8", flag)
		}
		ranges = append(ranges, parsed)
	}
	return ranges, nil
}

type serving struct {
	place
	listen, publicURL, certificate, key string
	private, proxies                    []string
	rate                                float64
	level                               slog.Level
}

// ServeCommand returns the command that runs a hub.
func ServeCommand(c *console.Console) *cobra.Command {
	s := &serving{place: place{Console: c}}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run a hub for playbooks: REST, MCP, published skills and web pages",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context()) },
	}
	s.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.listen, "listen", "127.0.0.1:8787", "listen at `ADDR`")
	flags.StringVar(&s.publicURL, "public-url", "", "the `URL` at which users reach the hub, if a proxy stands before it")
	flags.StringSliceVar(&s.proxies, "trust-proxy", nil, "believe X-Forwarded-For from this `CIDR`")
	flags.StringSliceVar(&s.private, "allow-private", nil, "let the vault and federation reach this private `CIDR`, over plain HTTP too")
	flags.StringVar(&s.certificate, "tls-cert", "", "serve HTTPS with the certificate in `FILE`")
	flags.StringVar(&s.key, "tls-key", "", "and with the key in `FILE`")
	flags.Float64Var(&s.rate, "rate-limit", 2000, "take `N` requests a second from each key, and a tenth as many from an address without one; 0 for any number")
	flags.TextVar(&s.level, "log-level", slog.LevelInfo, "log from this `LEVEL` up: debug, info, warn or error")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (s *serving) run(ctx context.Context) error {
	private, err := parseRanges("allow-private", s.private)
	proxies, failure := parseRanges("trust-proxy", s.proxies)
	s.publicURL = strings.TrimRight(s.publicURL, "/")
	if public, err := url.Parse(s.publicURL); s.publicURL != "" && (err != nil || public.Host == "" || public.Path != "") {
		return console.Usagef("--public-url is an address without a path, such as https://hub.example.com")
	}
	if err = cmp.Or(err, failure, s.resolve()); err == nil && s.certificate != "" {
		_, err = tls.LoadX509KeyPair(s.certificate, s.key)
	}
	if err != nil {
		return err
	}
	release, err := s.Claim()
	if err != nil {
		return err
	}
	defer release()
	return s.with(ctx, s.level, outbound.Guard{Private: private}, func(h *hub.Hub) error {
		if err := s.Unlock(ctx, h); err != nil {
			return err
		}
		listener, err := net.Listen("tcp", s.listen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --listen", err)
		}
		if err := s.announce(ctx, h, listener); err != nil {
			return err
		}
		front := wire.NewFront(h, s.rate)
		front.PublicURL, front.Proxies = s.publicURL, proxies
		return server.Serve(ctx, listener, front, s.certificate, s.key)
	})
}

func (s *serving) announce(ctx context.Context, h *hub.Hub, listener net.Listener) error {
	token, err := h.FirstLink(ctx)
	if err != nil {
		return err
	}
	address := *listener.Addr().(*net.TCPAddr)
	if !address.IP.IsLoopback() && s.certificate == "" && !strings.HasPrefix(s.publicURL, "https://") {
		h.Log.Warn("keys and passwords cross the network unencrypted; give --tls-cert, or put a proxy in front and give its https address as --public-url")
	}
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	scheme := "https://"
	if s.certificate == "" {
		scheme = "http://"
	}
	base := cmp.Or(s.publicURL, scheme+address.String())
	started := map[string]any{"version": 1, "url": base, "listen": listener.Addr().String()}
	if !console.IsTerminal(s.Err) {
		h.Log.Info("listening", "address", listener.Addr().String(), "postgres", h.DB.Postgres)
	}
	if s.Printf("The hub is at %s\n", base); token != "" {
		started["first_account_url"] = base + "/join/" + token
		s.Printf("Make the first account with this link, which works once:\n  %s\n", started["first_account_url"])
	}
	if s.JSON {
		return s.WriteJSON(started)
	}
	return nil
}
