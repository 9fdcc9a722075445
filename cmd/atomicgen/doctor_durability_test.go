package main

import (
	"regexp"
	"testing"

	"github.com/atomicgen/atomicgen/internal/testenv"
)

func TestDoctorChecksDurability(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		testenv.StartPostgres(t, "fsync=off").URL():                                  "critical .*fsync is off",
		testenv.StartPostgres(t, "fsync=off", "neon.tenant_id=6c92c037").URL():       "warning .*Neon",
		testenv.StartMySQL(t, "--innodb-flush-log-at-trx-commit=2").URL():            "critical .*trx_commit is 2",
		testenv.StartRedis(t).URL():                                                  "healthy",
		testenv.StartRedis(t, "--appendonly", "no").URL() + "?accept_data_loss=true": "warning .*appendonly is no",
	} {
		got := cli(t, "", "doctor --store "+url)
		// The worst finding comes first.
		if first := regexp.MustCompile("(?m)^durable +.*").FindString(got.stdout); !regexp.MustCompile("^durable +" + want).MatchString(first) {
			t.Errorf("want durability %s; got %+v", want, got)
		}
	}
}
