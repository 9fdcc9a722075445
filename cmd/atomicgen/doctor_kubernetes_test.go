package main

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestDoctorOnKubernetes(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartKubernetes(t)
	says := func(line string) func() error {
		return func() error {
			if got := cli(t, "", "doctor --store "+cluster.URL()); !regexp.MustCompile(line).MatchString(got.stdout) {
				return fmt.Errorf("want %s, got %+v", line, got)
			}
			return nil
		}
	}
	testenv.Eventually(t, says(`access +healthy .*"shop"`))
	cluster.Must("PATCH", "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/roles/atomicgen",
		`{"rules": [{"apiGroups": ["coordination.k8s.io"], "resources": ["leases"], "verbs": ["get", "list", "create"]}]}`)
	testenv.Eventually(t, says(`access +critical .*forbidden to update leases`))
}
