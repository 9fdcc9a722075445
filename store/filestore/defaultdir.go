package filestore

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// DefaultDir returns the directory "atomicgen" in the user's state directory:
// $XDG_STATE_HOME if that is an absolute path, and otherwise ~/.local/state,
// ~/Library/Application Support on macOS, or %LocalAppData% on Windows.
func DefaultDir() (string, error) { return defaultDir(runtime.GOOS) }

func defaultDir(goos string) (string, error) {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "atomicgen"), nil
	}
	variable, below := "HOME", ".local/state"
	switch goos {
	case "darwin", "ios":
		below = "Library/Application Support"
	case "windows":
		variable, below = "LocalAppData", "" // AppData would roam between machines
	}
	// A relative path would give each working directory a store of its own.
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) {
		return "", fmt.Errorf("filestore: neither XDG_STATE_HOME nor %s is an absolute path: %w", variable, fs.ErrNotExist)
	}
	return filepath.Join(base, below, "atomicgen"), nil
}
