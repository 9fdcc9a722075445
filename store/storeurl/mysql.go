package storeurl

import (
	"context"
	"database/sql"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/atomicgen/atomicgen/store/mysqlstore"
)

func openMySQL(ctx context.Context, u *serverURL) (*Opened, error) {
	config, err := mysqlConfig(u)
	if err != nil {
		return nil, err
	}
	create, err := u.takeBool("create_counters", true)
	if err != nil {
		return nil, err
	}
	var options []mysqlstore.Option
	if !create {
		options = append(options, mysqlstore.ExistingCountersOnly())
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	db.SetConnMaxIdleTime(3 * time.Second) // the store has a connection of its own
	store := mysqlstore.New(db, options...)
	opened := &Opened{Store: store, close: func() error {
		store.CloseIdleConnections()
		return db.Close()
	}}
	return opened.pingOrClose(ctx, config.Timeout, db.PingContext)
}

func mysqlConfig(u *serverURL) (config *mysql.Config, err error) {
	if err := u.allow("ca", "cert", "key", "dial_timeout", "create_counters"); err != nil {
		return nil, err
	}
	config = mysql.NewConfig()
	config.DBName = strings.TrimPrefix(u.path, "/")
	switch {
	case len(u.hosts) == 0:
		return nil, badURL("it names no host")
	case len(u.hosts) > 1:
		return nil, badURL("MySQL takes one host, the primary")
	case u.user.Username() == "" || config.DBName == "":
		return nil, badURL("MySQL needs a user and a database, as in mysql://USER@HOST/DATABASE")
	}
	config.Net, config.Addr = "tcp", u.addrs("3306")[0]
	config.User, config.Passwd = u.credentials()
	config.Logger = &mysql.NopLogger{} // every failure is also returned
	config.Timeout, err = u.dialTimeout()
	if err != nil {
		return nil, err
	}
	config.TLS, err = u.takeTLS("mysqls")
	return config, err
}
