package engine

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/reins/reins/internal/tool"
	"github.com/reins/reins/protocol"
)

const (
	maxDynamicTools  = 100
	maxToolNameBytes = 64
	dynamicTimeout   = 300 * time.Second
)

// callIDKey finds the id of the call being run in its context.
type callIDKey struct{}

// dynamicTool is a tool that the session which declared it runs.
type dynamicTool struct {
	protocol.DynamicTool
	job *job
}

// dynamicTools returns a message's own tools, which admission has checked.
func (j *job) dynamicTools(message protocol.SendMessage) []tool.Tool {
	var tools []tool.Tool
	for _, raw := range message.DynamicTools {
		if declared, err := protocol.DecodeDynamicTool(raw); err == nil {
			tools = append(tools, dynamicTool{declared, j})
		}
	}
	return tools
}

func (d dynamicTool) Spec() tool.Spec {
	return tool.Spec{Name: d.Name, Description: d.Description, Schema: d.InputSchema}
}

func (d dynamicTool) Prepare(ctx context.Context, args json.RawMessage) (tool.Action, error) {
	request := protocol.ToolCallRequested{CallID: ctx.Value(callIDKey{}).(string), Namespace: d.Namespace, Tool: d.Name, Arguments: args}
	return tool.Action{
		Access:      tool.Access{Effect: tool.None},
		Description: "call the client's tool " + d.Name,
		Run:         func(ctx context.Context, _ func(string)) (tool.Result, error) { return d.call(ctx, request) },
	}, nil
}

func (d dynamicTool) call(ctx context.Context, request protocol.ToolCallRequested) (tool.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, dynamicTimeout)
	defer cancel()
	if answer, ok := d.job.await(ctx, &wait{callID: request.CallID}, request).(protocol.DynamicToolResult); ok {
		return dynamicResult(answer)
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return tool.Result{}, &protocol.ToolError{Kind: protocol.Timeout, Seconds: int(dynamicTimeout.Seconds())}
	}
	return tool.Result{}, tool.Errorf(protocol.NotAvailable, drainingReason)
}

// dynamicResult reads a client's result.
func dynamicResult(op protocol.DynamicToolResult) (tool.Result, error) {
	var texts, urls []string
	for i, item := range op.Content {
		switch {
		case item.Type == protocol.InputText && item.Text != nil:
			texts = append(texts, *item.Text)
		case item.Type == protocol.InputImage && item.ImageURL != nil:
			urls = append(urls, *item.ImageURL)
		default:
			return tool.Result{}, invalid("content item %d must be an input_text with text, or an input_image with image_url", i)
		}
	}
	result := tool.Result{Content: strings.Join(texts, "\n"), Failed: !op.Success}
	images, err := parseImages(urls)
	if err != nil {
		return result, err
	}
	for _, image := range images {
		result.Images = append(result.Images, tool.Image{MediaType: image.MediaType, Data: image.Data})
	}
	return result, checkSize("content", result.Content, MaxTextBytes)
}

// checkDynamicTools refuses a declaration that a provider would, or whose name is taken.
func checkDynamicTools(declared []json.RawMessage, builtin []tool.Tool) error {
	if len(declared) > maxDynamicTools {
		return invalid("%d dynamic tools are over the limit of %d; declare fewer", len(declared), maxDynamicTools)
	}
	taken := map[string]bool{}
	for _, t := range append(builtin, (&turn{job: &job{}}).ownTools()...) {
		taken[strings.ToLower(t.Spec().Name)] = true
	}
	for i, raw := range declared {
		d, err := protocol.DecodeDynamicTool(raw)
		if err != nil {
			return invalid("dynamic tool %d: %v", i, err)
		}
		if d.Name == "" || len(d.Name) > maxToolNameBytes || strings.ContainsFunc(d.Name, notInToolName) {
			return invalid("dynamic tool %.80q: a name is 1 to %d letters, digits, _ or -", d.Name, maxToolNameBytes)
		}
		if taken[strings.ToLower(d.Name)] {
			return invalid("dynamic tool %q: another tool has that name; rename it", d.Name)
		}
		taken[strings.ToLower(d.Name)] = true
		if err := tool.CheckSchema(d.InputSchema); err != nil {
			return invalid("dynamic tool %q: input_schema: %v", d.Name, err)
		}
	}
	return nil
}

func notInToolName(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", r)
}
