//go:build unix && !linux

package main

import (
	"context"
	"errors"
)

func rerunInNamespace(context.Context, string) error { return errors.ErrUnsupported }

func enterNamespace() (string, error) { return "", nil }
