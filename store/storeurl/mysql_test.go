//go:build !wasm

package storeurl

import (
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestMySQL(t *testing.T) {
	t.Parallel()
	certs := testenv.Certs(t)
	server := testenv.StartMySQL(t, "--ssl-ca="+certs.CA, "--ssl-cert="+certs.ServerCert, "--ssl-key="+certs.ServerKey)
	admin := testenv.OpenMySQL(t, server.DSN())
	for _, statement := range []string{"CREATE USER app IDENTIFIED BY '" + password + "' REQUIRE X509", "GRANT ALL ON test.* TO app"} {
		_, err := admin.Exec(statement)
		testenv.Check(t, err)
	}
	place := server.Addr + "/test"
	mustOpen(t, server.URL()+"?dial_timeout=30s", "mysql://"+place)
	login := "mysqls://app:" + escaped + "@" + place
	mustOpen(t, login+tlsParameters(certs.CA, certs), "mysqls://"+place)
	wantCounterOnlyOnceCreated(t, server.URL()+"?")

	down := testenv.FreeAddr(t)
	wantRefused(t, map[string]string{
		"mysql://test:hunter@" + place:                    "Access denied",
		"mysql://app:" + escaped + "@" + place:            "Access denied",
		"mysql://test:hunter@" + down + "/test":           "mysql://" + down,
		server.URL() + "2":                                "Unknown database",
		login + tlsParameters(testenv.Certs(t).CA, certs): "unknown authority",
	})
}
