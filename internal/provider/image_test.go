package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins/internal/provider"
)

func TestParseDataURL(t *testing.T) {
	want := picture("xy")
	for _, url := range []string{
		want.DataURL(), "DATA:image/jpeg;BASE64,iVBORw0KGgp4eQ", "data:;base64,iVBORw0K\r\nGgp4eQ==\n",
	} {
		got, err := provider.ParseDataURL(url)
		equal(t, url, err, nil)
		equal(t, url, got, want)
	}
	for why, url := range map[string]string{
		"not a data URL":     "https://example.com/a.png",
		"damaged":            "data:image/png;base64,%%%",
		"not a PNG":          "data:image/png;base64,PHN2Zz4=",
		"larger than 20 MiB": "data:image/png;base64," + strings.Repeat("A", 2*provider.MaxImageBytes+1),
	} {
		_, err := provider.ParseDataURL(url)
		contains(t, fmt.Sprint(err), why)
	}
}

func TestNewImage(t *testing.T) {
	for want, data := range map[string]string{
		"image/png": pngMagic, "image/jpeg": "\xff\xd8\xff\xe0", "image/gif": "GIF89a", "image/webp": "RIFF\x00\x00\x00\x00WEBPVP8 ",
	} {
		image, err := provider.NewImage([]byte(data))
		equal(t, want, err, nil)
		equal(t, "type", image.MediaType, want)
	}
	_, err := provider.NewImage(make([]byte, provider.MaxImageBytes+1))
	contains(t, fmt.Sprint(err), "scale it down")
}

func FuzzParseDataURL(f *testing.F) {
	f.Add(picture("x").DataURL())
	f.Fuzz(func(t *testing.T, url string) {
		if image, err := provider.ParseDataURL(url); err == nil {
			again, _ := provider.ParseDataURL(image.DataURL())
			equal(t, "round trip", again, image)
		}
	})
}
