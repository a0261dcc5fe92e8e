package main

import (
	"io"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// reply is what the server streamed for one request.
type reply struct {
	// text has the reasoning, the content and the calls, as they came.
	text  []byte
	usage gjson.Result
}

func readReply(stream io.Reader) (r reply) {
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxBodyBytes}) {
		if err != nil {
			break
		}
		chunk := gjson.Parse(event.Data)
		if usage := chunk.Get("usage"); usage.IsObject() {
			r.usage = usage
		}
		if failure := chunk.Get("error"); failure.IsObject() {
			r.text = append(r.text, "\nerror: "+failure.Raw...)
		}
		delta := chunk.Get("choices.0.delta")
		for _, key := range []string{"reasoning_content", "reasoning", "content"} {
			r.text = append(r.text, delta.Get(key).Str...)
		}
		for _, call := range delta.Get("tool_calls.#.function").Array() {
			if name := call.Get("name").Str; name != "" {
				r.text = append(r.text, "\n→ "+name+" "...)
			}
			r.text = append(r.text, call.Get("arguments").Str...)
		}
	}
	return r
}

// cost gives the reply's tokens. Input includes what the server had cached.
func (r reply) cost(requestBytes int) spent {
	if !r.usage.Exists() {
		return spent{Input: requestBytes / 4, Output: len(r.text) / 4, Estimated: true}
	}
	return spent{Input: int(r.usage.Get("prompt_tokens").Int()), Output: int(r.usage.Get("completion_tokens").Int())}
}
