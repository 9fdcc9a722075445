package storeurl

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestKubernetes(t *testing.T) {
	cluster := testenv.StartKubernetes(t)
	name := "kubernetes://" + testenv.KubeNamespace
	remote, token := name+"?server=https://"+cluster.Addr, "&token_file="+filepath.Join(cluster.AccountDir, "token")
	mustOpen(t, cluster.URL(), remote)

	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	t.Setenv("KUBERNETES_SERVICE_PORT", cluster.Port())
	account := "?service_account_dir=" + cluster.AccountDir
	mustOpen(t, "kubernetes://"+account, name)

	wrong := filepath.Join(t.TempDir(), "token")
	testenv.Check(t, os.WriteFile(wrong, []byte("hunter"), 0o600))
	trusted := remote + "&ca=" + filepath.Join(cluster.AccountDir, "ca.crt")
	wantRefused(t, map[string]string{
		"kubernetes://default" + account:              `forbidden to get leases in Kubernetes namespace "default"`,
		trusted + "&token_file=" + wrong:              "Unauthorized",
		remote + token + "&ca=" + testenv.Certs(t).CA: "unknown authority",
	})

	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	wantRefused(t, map[string]string{"kubernetes://" + account: "from outside, give"})
}
