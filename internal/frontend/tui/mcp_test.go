//go:build unix

package tui_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/fakemodel"
)

// greeter serves a prompt, and a tool that asks for a name.
func greeter(*http.Request) *sdk.Server {
	type object = map[string]any
	server := sdk.NewServer(&sdk.Implementation{Name: "greeter"}, nil)
	server.AddTool(&sdk.Tool{Name: "greet", InputSchema: object{"type": "object"}}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if answer, ok := req.Params.InputResponses["who"].(*sdk.ElicitResult); ok {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: fmt.Sprint("Hello, ", answer.Content["name"])}}}, nil
		}
		schema := object{"type": "object", "properties": object{"name": object{"type": "string"}}}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"who": &sdk.ElicitParams{Message: "Who is there?", RequestedSchema: schema}}}, nil
	})
	server.AddPrompt(&sdk.Prompt{Name: "hi"}, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: "Greet me."}}}}, nil
	})
	return server
}

func TestMCPServerFromPasteToForm(t *testing.T) {
	w := newWorld(t, fakemodel.Call("mcp__pal__greet", `{}`), fakemodel.Say("Greeted."))
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(greeter, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(web.Close)
	s := w.open("--approval", "bypass")
	s.does("/mcp "+paste(`{"pal": {"url": "`+web.URL+`", "startSeconds": 4000, "headers": {"X-Key": "hunter2"}}}`)+enter, "Add this server")
	s.does(enter, idle)
	s.does("/mcp"+enter, "pal", "1 tool", "Add MCP")
	s.does(esc, idle)
	s.does("/pal:hi"+enter, "The MCP server pal asks: Who is there?", "name (optional)", "enter answer")
	s.does("you"+enter, "Greeted.")
	w.equal("results", w.request(1).ToolResults(), []string{"Hello, you"})
	w.holds("message", w.said(0), "Greet me.")
	s.does(ctrlR, "History", "/pal:hi")
	s.does("hunter2", "Nothing")
}
