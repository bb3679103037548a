package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kitbag/kitbag/internal/edit"
	"github.com/kitbag/kitbag/internal/kit"
)

// channelField is one setting of a channel, the keys that releases have kept it under, and the variable that stands in for those.
type channelField struct{ name, keys, variable string }

var channels = map[string][]channelField{
	"telegram":   {{"token", "botToken tokenFile", "TELEGRAM_BOT_TOKEN"}},
	"discord":    {{"token", "token", "DISCORD_BOT_TOKEN"}},
	"slack":      {{"token", "botToken", "SLACK_BOT_TOKEN"}, {"app-token", "appToken", "SLACK_APP_TOKEN"}},
	"whatsapp":   nil,
	"signal":     {{"account", "account", ""}, {"address", "transport.url httpUrl", ""}},
	"matrix":     {{"token", "accessToken", "MATRIX_ACCESS_TOKEN"}, {"address", "homeserver homeserverUrl", ""}, {"account", "userId", ""}},
	"mattermost": {{"token", "botToken", "MATTERMOST_BOT_TOKEN"}, {"address", "baseUrl url", ""}},
	"irc":        {{"token", "password passwordFile", ""}, {"address", "host server", ""}, {"port", "port", ""}, {"tls", "tls", ""}, {"account", "nick", ""}, {"rooms", "channels", ""}},
	"msteams":    {{"token", "appPassword", ""}, {"account", "appId", ""}, {"tenant", "tenantId", ""}},
}

func (r *reader) readChannels() {
	for _, channel := range edit.Pairs(r.config.Root(), "channels") {
		fields, known := channels[channel.Key]
		switch section := "channels." + channel.Key; {
		case !r.isDefault():
			r.config.Take("channels")
		case !known:
			r.Kit.Leave(r.take(section).Item, kit.Unmapped, "kitbag does not carry this channel; set it up in the target")
		case edit.Text(channel.Value, "enabled") == "false":
			r.Kit.Leave(r.take(section).Item, kit.Skipped, "the channel is switched off")
		default:
			r.readChannel(channel.Key, channel.Value, fields)
		}
	}
}

// readChannel reads a channel's main account. Its other accounts get rows.
func (r *reader) readChannel(name string, channel any, fields []channelField) {
	section, accounts := "channels."+name+".", edit.Pairs(channel, "accounts")
	account := cmp.Or(r.take(section+"defaultAccount").text(), "default")
	if _, exists := accounts.Get(account); !exists && len(accounts) == 1 && edit.Text(accounts[0].Value, "enabled") != "false" {
		account = accounts[0].Key
	}
	take := func(keys string) found {
		var paths []string
		for key := range strings.FieldsSeq(keys) {
			paths = append(paths, section+"accounts."+account+"."+key, section+key)
		}
		return r.take(paths...)
	}
	take("enabled")
	key := func(field string) kit.SettingKey { return kit.ChannelSettings + kit.SettingKey(name+"."+field) }
	for _, field := range fields {
		switch from := take(field.keys); {
		case !strings.HasSuffix(field.name, "token"):
			r.carry(from, key(field.name), strings.Join(edit.Texts(from.value), ","))
		case strings.HasSuffix(from.Name, "File"):
			r.credential(found{from.Item, edit.Map{{Key: "source", Value: "path"}, {Key: "id", Value: from.text()}}}, key(field.name))
		case from.value == nil && field.variable != "":
			r.credential(found{r.config.Item(kit.KindSetting, field.variable, "channels", name), "${" + field.variable + "}"}, key(field.name))
		default:
			r.credential(from, key(field.name))
		}
	}
	listed := take("allowFrom dm.allowFrom")
	if policy := take("dmPolicy dm.policy"); policy.value == "disabled" {
		r.Kit.Leave(policy.Item, kit.Skipped, "direct messages are off, so nobody is listed as allowed")
		return
	}
	var users []string
	for _, user := range slices.Concat(edit.Texts(listed.value), r.paired(name, account)) {
		for _, prefix := range []string{name + ":", "tg:", "user:"} {
			user = strings.TrimPrefix(user, prefix)
		}
		if user == "*" || strings.HasPrefix(user, "accessGroup:") {
			r.Kit.Leave(kit.Item{Kind: kit.KindSetting, Name: section + "allowFrom " + user, From: listed.From}, kit.Skipped, "only single users are carried; open the channel in the target if you mean to")
		} else if !strings.Contains(user, ",") {
			users = append(users, user)
		}
	}
	if users = kit.Unique(users); users != nil {
		item := r.config.Item(kit.KindSetting, section+"allowFrom", "channels", name)
		if name == "whatsapp" {
			item = item.Noted("pair WhatsApp again in the target")
		}
		r.carry(found{item, users}, key("users"), strings.Join(users, ","))
	}
}

// paired returns the users who were let in by pairing. The old files that list them hold no credentials, whatever their folder's name.
func (r *reader) paired(channel, account string) (users []string) {
	for _, row := range r.state.pairings {
		if row[0] == channel && row[1] == account {
			users = append(users, row[2])
		}
	}
	names := []string{channel + "-" + account}
	if account == "default" {
		names = append(names, channel)
	}
	for _, name := range names {
		users = append(users, edit.Texts(r.ReadConfig(edit.JSON, r.Path("credentials", name+"-allowFrom.json"), kit.KindSetting).Root(), "allowFrom")...)
	}
	return users
}
