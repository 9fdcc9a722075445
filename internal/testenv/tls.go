package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// CertFiles holds the paths of PEM files that one throw-away authority signed.
// The server's certificate is for 127.0.0.1, and the client's names "test".
type CertFiles struct {
	CA                    string
	ServerCert, ServerKey string
	ClientCert, ClientKey string
}

// Certs makes a new authority and its certificates. The files belong to the
// servers' user alone, as PostgreSQL demands of a key.
func Certs(t testing.TB) CertFiles {
	t.Helper()
	dir, err := os.MkdirTemp("", "atomicgen-")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	Check(t, disown(dir))
	write := func(name, kind string, der []byte) string {
		path := filepath.Join(dir, name)
		Check(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		Check(t, disown(path))
		return path
	}

	ca, caKey := certTemplate(t, "atomicgen test authority")
	ca.IsCA, ca.KeyUsage = true, x509.KeyUsageCertSign
	issue := func(name string, cert *x509.Certificate, key *ecdsa.PrivateKey) string {
		der, err := x509.CreateCertificate(rand.Reader, cert, ca, key.Public(), caKey)
		Check(t, err)
		return write(name+".crt", "CERTIFICATE", der)
	}
	leaf := func(name, commonName string) (certFile, keyFile string) {
		cert, key := certTemplate(t, commonName)
		cert.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)}
		// etcd connects to itself with its server certificate.
		cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		Check(t, err)
		return issue(name, cert, key), write(name+".key", "PRIVATE KEY", der)
	}
	files := CertFiles{CA: issue("ca", ca, caKey)}
	files.ServerCert, files.ServerKey = leaf("server", "127.0.0.1")
	files.ClientCert, files.ClientKey = leaf("client", "test")
	return files
}

func certTemplate(t testing.TB, commonName string) (*x509.Certificate, *ecdsa.PrivateKey) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		BasicConstraintsValid: true,
	}, key
}
