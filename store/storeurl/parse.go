package storeurl

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const escapeHint = "percent-encode any / ? # @ % & ; or space in a password or a parameter"

// A serverURL is a URL in which no password has strayed from its place, so its
// hosts, path and other parameters are safe to show. Until that is known, no
// error may quote any part of it, as those of net/url do.
type serverURL struct {
	scheme string
	user   *url.Userinfo
	hosts  []*url.URL // each has only its Host
	path   string
	query  url.Values
}

// parseServerURL parses what follows "scheme://". Package net/url takes only one
// host, so it is given the list's hosts one by one, and the rest without them.
func parseServerURL(scheme, rest string) (*serverURL, error) {
	end := strings.IndexAny(rest+"/", "/?")
	start := strings.LastIndex(rest, "@") + 1
	// In "user:123/abc@host", net/url would see the host "user" and port 123.
	if start > end || strings.Contains(rest, "#") {
		return nil, badURL("it has a '#', or an '@' after the host; " + escapeHint)
	}
	parsed, err := url.Parse("//" + rest[:start] + "host" + rest[end:])
	if err != nil {
		return nil, badURL("it does not parse; " + escapeHint)
	}
	u := &serverURL{scheme: scheme, user: parsed.User, path: parsed.Path}
	u.query, err = url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, badURL("its parameters do not parse; " + escapeHint)
	}
	if err := u.checkSeparators(parsed.RawQuery); err != nil {
		return nil, err
	}
	if start < end {
		u.hosts, err = parseHosts(strings.Split(rest[start:end], ","))
	}
	return u, err
}

// checkSeparators catches the slips that would put a password inside a database's
// name or another parameter, which drivers and servers quote.
func (u *serverURL) checkSeparators(rawQuery string) error {
	misplaced := strings.ContainsAny(u.path, "=&")
	for name, values := range u.query {
		if len(values) > 1 && name != "addr" {
			return badURL("a parameter is given twice")
		}
		if !isSecret(name) && strings.Contains(strings.ToLower(strings.Join(values, " ")), "password=") {
			misplaced = true
		}
	}
	if misplaced {
		return badURL("parameters must follow one '?', with '&' between them")
	}
	for parameter := range strings.SplitSeq(rawQuery, "&") {
		if parameter != "" && !strings.Contains(parameter, "=") {
			return badURL("it has an unknown parameter, with no '='; " + escapeHint)
		}
	}
	return nil
}

func isSecret(parameter string) bool { return strings.Contains(strings.ToLower(parameter), "pass") }

// hasSecret reports a password among the parameters. The name of any other may then
// be what followed an '&' in it, so no error may show a name that is unknown.
func (u *serverURL) hasSecret() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(u.query)), isSecret)
}

func parseHosts(list []string) (hosts []*url.URL, err error) {
	for _, text := range list {
		host, err := url.Parse("//" + text)
		if err != nil || host.Hostname() == "" || *host != (url.URL{Host: host.Host}) || strings.ContainsAny(text, "=&;") {
			return nil, badURL("each host must be NAME, NAME:PORT or [IPV6]:PORT")
		}
		if port, err := strconv.ParseUint(cmp.Or(host.Port(), "1"), 10, 16); err != nil || port == 0 {
			return nil, badURL("a port must be from 1 to 65535")
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

// addrs returns each host:port, or the host alone if there is no port at all.
func (u *serverURL) addrs(defaultPort string) (addrs []string) {
	for _, host := range u.hosts {
		addrs = append(addrs, strings.TrimSuffix(net.JoinHostPort(host.Hostname(), cmp.Or(host.Port(), defaultPort)), ":"))
	}
	return addrs
}

func (u *serverURL) credentials() (user, password string) {
	password, _ = u.user.Password()
	return u.user.Username(), password
}

func (u *serverURL) name() string {
	name := u.scheme + "://" + strings.Join(u.addrs(""), ",") + (&url.URL{Path: u.path}).EscapedPath()
	separator := "?"
	for _, parameter := range []string{"host", "port", "dbname", "database", "db", "prefix", "schema"} {
		if u.query.Has(parameter) {
			name += separator + parameter + "=" + strings.ReplaceAll(url.QueryEscape(u.query.Get(parameter)), "%2F", "/")
			separator = "&"
		}
	}
	return name
}

// allow refuses every parameter that is not among the known. It is for the stores
// whose drivers parse no URL.
func (u *serverURL) allow(known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(u.query)) {
		if slices.Contains(known, name) {
			continue
		}
		shown := fmt.Sprintf(" %q", name)
		if u.hasSecret() {
			shown = ""
		}
		return badURL(fmt.Sprintf("unknown parameter%s; %s:// takes %s", shown, u.scheme, strings.Join(known, ", ")))
	}
	return nil
}

// take removes a parameter, so that the driver does not see it.
func (u *serverURL) take(parameter string) string {
	value := u.query.Get(parameter)
	u.query.Del(parameter)
	return value
}

func (u *serverURL) takeBool(parameter string, byDefault bool) (bool, error) {
	if !u.query.Has(parameter) {
		return byDefault, nil
	}
	value, err := strconv.ParseBool(u.take(parameter))
	if err != nil {
		return false, badURL(parameter + " must be true or false")
	}
	return value, nil
}

func (u *serverURL) dialTimeout() (time.Duration, error) {
	if !u.query.Has("dial_timeout") {
		return connectTimeout, nil
	}
	timeout, err := time.ParseDuration(u.query.Get("dial_timeout"))
	if err != nil || timeout <= 0 {
		return 0, badURL("dial_timeout must be a positive duration, such as 10s")
	}
	return timeout, nil
}
