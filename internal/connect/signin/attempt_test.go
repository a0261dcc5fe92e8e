package signin

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAnAttemptExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, start := begin(Options{}), time.Now()
		if _, err := a.Code(); !errors.Is(err, errExpired) || time.Since(start) != 5*time.Minute {
			t.Errorf("Code gave %v after %v, want expiry after 5 minutes", err, time.Since(start))
		}
		if _, err := a.Paste("?code=c&state=" + a.State); !errors.Is(err, errExpired) {
			t.Errorf("a late paste gave %v, want expiry", err)
		}
	})
}

func TestListenStaysOnThisMachine(t *testing.T) {
	for _, redirect := range []string{"http://example.com:1455/cb", "https://localhost:1455/cb", "http://localhost/cb", "::"} {
		if _, err := Listen(Options{RedirectURL: redirect}); err == nil || !strings.Contains(err.Error(), "on this machine") {
			t.Errorf("Listen(%q) = %v, want a refusal", redirect, err)
		}
	}
}

func checkPaste(t *testing.T, code string) {
	a := begin(Options{})
	defer a.expiry.Stop()
	query := url.Values{"code": {code}, "state": {a.State}}.Encode()
	for _, pasted := range []string{query, " http://localhost:1/callback?" + query + "\r\n", `"localhost:1/?` + query + `#_"`} {
		if got, err := a.Paste(pasted); got != code || (err == nil) != (code != "") {
			t.Errorf("Paste(%q) = %q, %v; want %q", pasted, got, err, code)
		}
	}
	if got, err := a.Paste(code); err == nil {
		t.Errorf("Paste(%q) = %q without the state", code, got)
	}
}

func TestPasteReadsAnyCode(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for size := range 200 {
		code := make([]byte, size)
		_, _ = random.Read(code)
		checkPaste(t, string(code))
	}
}

func FuzzPaste(f *testing.F) {
	f.Add("code=a&state=b#?")
	f.Fuzz(checkPaste)
}
