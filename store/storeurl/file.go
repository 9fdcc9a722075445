package storeurl

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/atomicgen/atomicgen/store/filestore"
)

// openFile opens what follows "file://".
func openFile(rest string) (*Opened, error) {
	if strings.ContainsAny(rest, "?#") {
		return nil, badURL("file:// takes no parameters; write ? as %3F and # as %23")
	}
	path, err := url.PathUnescape(rest)
	if err != nil {
		return nil, badURL("write % as %25")
	}
	dir := filepath.FromSlash(path)
	if len(dir) > 1 && filepath.VolumeName(dir[1:]) != "" { // file:///C:/dir
		dir = dir[1:]
	}
	if !strings.HasPrefix(rest, "/") || !filepath.IsAbs(dir) {
		return nil, badURL("file:// needs an absolute path and no host, as in file:///var/lib/atomicgen")
	}
	store, err := filestore.Open(dir)
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(filepath.Clean(dir)), "/")}
	return &Opened{Store: store, Name: name.String()}, nil
}
