// Package kubeclient builds the HTTP client for a Kubernetes API server.
package kubeclient

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

// New returns a client that sends the token in tokenFile, unless that is "".
func New(config *tls.Config, tokenFile string) *http.Client {
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig:     config,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     time.Minute,
		ForceAttemptHTTP2:   true,
		// All requests share one connection. Pings drop a silent one in time
		// for a renewal to reach another API server.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * time.Second, PingTimeout: 3 * time.Second},
	}
	client := &http.Client{
		Transport: transport,
		// A redirect would take the token to another server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	if tokenFile != "" {
		client.Transport = bearer{transport, tokenFile}
	}
	return client
}

// A bearer reads its token for every request, because the kubelet replaces it.
type bearer struct {
	*http.Transport
	tokenFile string
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := os.ReadFile(b.tokenFile)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, fmt.Errorf("read the token: %w", err)
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	return b.Transport.RoundTrip(request)
}
