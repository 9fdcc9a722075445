package storeurl

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"regexp"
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
	hosts  []hostPort
	path   string
	query  url.Values
}

// parseServerURL parses what follows "scheme://".
func parseServerURL(scheme, rest string) (*serverURL, error) {
	end := strings.IndexAny(rest+"/", "/?")
	authority, tail := rest[:end], rest[end:]
	// In "user:123/abc@host", net/url would see the host "user" and port 123.
	if strings.Contains(tail, "@") || strings.Contains(rest, "#") {
		return nil, badURL("it has a '#', or an '@' after the host; " + escapeHint)
	}
	// net/url cannot parse every list of hosts, so it gets a stand-in.
	hostsAt := strings.LastIndex(authority, "@") + 1
	parsed, err := url.Parse("//" + authority[:hostsAt] + "host" + tail)
	if err != nil {
		return nil, badURL("it does not parse; " + escapeHint)
	}
	u := &serverURL{scheme: scheme, user: parsed.User, path: parsed.Path}
	u.query, err = url.ParseQuery(parsed.RawQuery)
	if err != nil {
		return nil, badURL("its parameters do not parse; " + escapeHint)
	}
	if err := u.checkSeparators(); err != nil {
		return nil, err
	}
	if hosts := authority[hostsAt:]; hosts != "" {
		u.hosts, err = parseHosts(strings.Split(hosts, ","))
	}
	return u, err
}

// checkSeparators catches the slips that would put "password=..." inside a
// database's name or another parameter's value, which drivers quote.
func (u *serverURL) checkSeparators() error {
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
	return nil
}

func isSecret(parameter string) bool { return strings.Contains(strings.ToLower(parameter), "pass") }

// A hostPort has no port if none was given.
type hostPort struct{ host, port string }

var hostPattern = regexp.MustCompile(`^(?:([\w.-]+)|\[([^\]]+)\])(?::(\d+))?$`)

func parseHosts(list []string) ([]hostPort, error) {
	var hosts []hostPort
	for _, text := range list {
		match := hostPattern.FindStringSubmatch(text)
		if match == nil {
			return nil, badURL("each host must be NAME, NAME:PORT or [IPV6]:PORT")
		}
		name, ipv6, port := match[1], strings.Replace(match[2], "%25", "%", 1), match[3]
		if ip, _ := netip.ParseAddr(ipv6); name == "" && !ip.Is6() {
			return nil, badURL("a host in brackets must be an IPv6 address")
		}
		if n, err := strconv.ParseUint(port, 10, 16); port != "" && (err != nil || n == 0) {
			return nil, badURL("a port must be from 1 to 65535")
		}
		hosts = append(hosts, hostPort{name + ipv6, port})
	}
	return hosts, nil
}

// addr returns host:port, or the host alone if there is no port at all.
func (h hostPort) addr(defaultPort string) string {
	return strings.TrimSuffix(net.JoinHostPort(h.host, cmp.Or(h.port, defaultPort)), ":")
}

func (u *serverURL) addrs(defaultPort string) []string {
	var addrs []string
	for _, h := range u.hosts {
		addrs = append(addrs, h.addr(defaultPort))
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

// allow refuses every parameter that is not among the known.
func (u *serverURL) allow(known ...string) error {
	names := slices.Sorted(maps.Keys(u.query))
	for _, name := range names {
		if slices.Contains(known, name) {
			continue
		}
		// The name may be a password, or what follows an '&' in one.
		shown := ""
		if u.query.Get(name) != "" && !slices.ContainsFunc(names, isSecret) {
			shown = fmt.Sprintf(" %q", name)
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
