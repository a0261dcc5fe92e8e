package config

import (
	"slices"
	"strings"
)

// masked stands in for a secret.
const masked = "********"

// PublicSettings returns the settings as typed, less whatever may be a secret
// that was typed in place: headers, environment, credentials in a URL, and
// the value of any key or flag that sounds like one. A variable's name stays.
func (conn Connection) PublicSettings() map[string]any {
	public, _ := redact(conn.RawSettings, false).(map[string]any)
	return public
}

func redact(value any, secret bool) any {
	switch value := value.(type) {
	case map[string]any:
		out := make(map[string]any, len(value))
		for key, member := range value {
			out[key] = redact(member, secret || soundsSecret(key))
			// A URL may be typed with no scheme.
			if url, ok := out[key].(string); ok && strings.HasSuffix(strings.ToLower(key), "url") && !strings.Contains(url, "://") {
				out[key] = strings.TrimPrefix(redactURL("://"+url), "://")
			}
		}
		return out
	case []any:
		out, afterFlag := make([]any, len(value)), false
		for i, element := range value {
			out[i] = redact(element, secret || afterFlag)
			word, _ := element.(string)
			afterFlag = isSecretFlag(word)
		}
		return out
	case string:
		if secret {
			return mask(value)
		}
		return redactWords(value)
	}
	return value
}

// redactWords masks the secrets of a command line or a URL.
func redactWords(s string) string {
	words := strings.Split(s, " ")
	for i, word := range words {
		switch name, value, assigns := strings.Cut(word, "="); {
		case isSecretFlag(word) && i+1 < len(words):
			// Where a quoted value ends is the shell's business, so mask the rest.
			return strings.Join(append(words[:i+1], mask(strings.Join(words[i+1:], " "))), " ")
		case assigns && !strings.Contains(name, "://") && soundsSecret(name):
			words[i] = name + "=" + mask(value)
		default:
			words[i] = redactURL(word)
		}
	}
	return strings.Join(words, " ")
}

// redactURL masks a URL's user and query values. It does not parse the URL, which may hold variables.
func redactURL(s string) string {
	scheme, rest, ok := strings.Cut(s, "://")
	if !ok {
		return s
	}
	rest, query, hasQuery := strings.Cut(rest, "?")
	host, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		rest = mask(rest[:at]) + rest[at:]
	}
	if hasQuery {
		pairs := strings.Split(query, "&")
		for i, pair := range pairs {
			if name, value, ok := strings.Cut(pair, "="); ok {
				pairs[i] = name + "=" + mask(value)
			}
		}
		rest += "?" + strings.Join(pairs, "&")
	}
	return scheme + "://" + rest
}

// mask hides s, unless it only names a variable, as in "Bearer $TOKEN".
func mask(s string) string {
	after, isVariable := strings.CutPrefix(strings.TrimPrefix(s, "Bearer "), "$")
	if ref, rest := cutReference(after); s == "" || isVariable && ref.name != "" && ref.fallback == "" && rest == "" {
		return s
	}
	return masked
}

func isSecretFlag(word string) bool {
	return word == "-H" || strings.HasPrefix(word, "-") && !strings.ContainsAny(word, "= ") && soundsSecret(word)
}

func soundsSecret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(
		[]string{"key", "token", "secret", "password", "credential", "authorization", "header", "headers", "env", "environment"},
		func(end string) bool { return strings.HasSuffix(name, end) })
}
