package storeurl

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
)

// takeTLS reads the parameters ca, cert and key. The result is nil if the
// scheme is not secureScheme.
func (u *serverURL) takeTLS(secureScheme string) (*tls.Config, error) {
	for _, parameter := range []string{"ca", "cert", "key"} {
		switch {
		case !u.query.Has(parameter):
		case u.scheme != secureScheme: // ignoring it would send the password in the clear
			return nil, badURL(parameter + " needs " + secureScheme + "://")
		case u.query.Get(parameter) == "":
			return nil, badURL(parameter + " must name a file")
		}
	}
	if u.scheme != secureScheme {
		return nil, nil
	}
	ca, cert, key := u.take("ca"), u.take("cert"), u.take("key")
	if (cert == "") != (key == "") {
		return nil, badURL("cert and key go together")
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		pem, err := readFileOf("ca", ca)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, badURL("the ca file holds no PEM certificate")
		}
	}
	if cert != "" {
		certPEM, err := readFileOf("cert", cert)
		if err != nil {
			return nil, err
		}
		keyPEM, err := readFileOf("key", key)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(certPEM, keyPEM)
		if err != nil {
			return nil, fmt.Errorf("%w: cert and key: %w", ErrBadURL, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// readFileOf leaves the path out of its error, in case it is the key itself.
func readFileOf(parameter, path string) ([]byte, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: read the %s file: %w", ErrBadURL, parameter, errors.Unwrap(err))
	}
	return pem, nil
}
