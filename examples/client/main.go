// Client sends one message to a running `reins serve` and prints the answer as it streams.
//
//	go run ./examples/client "What does this repository do?"
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"
	"unicode"

	"github.com/reins/reins/client"
	"github.com/reins/reins/protocol"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: client PROMPT")
	}
	if err := ask(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func ask(ctx context.Context, prompt string) error {
	c, err := client.Dial(ctx, "")
	if err != nil {
		return err
	}
	defer c.Close()

	threadID := protocol.NewThreadID()
	if _, err := c.Attach(ctx, threadID, 0); err != nil {
		return err
	}
	if _, err := c.Submit(ctx, threadID, protocol.NewSendMessage(prompt)); err != nil {
		return err
	}
	for {
		envelope, err := c.NextEvent(ctx)
		if err != nil {
			return err
		}
		switch event := envelope.Event.(type) {
		case protocol.ResponseDelta:
			if event.Channel == protocol.ChannelText {
				fmt.Print(printable(event.Delta))
			}
		case protocol.ApprovalRequired:
			// The server waits for an answer. A real client would ask its user.
			denial := protocol.ApprovalDecision{ID: event.ID, Decision: protocol.DecisionDenied}
			if _, err := c.Submit(ctx, threadID, denial); err != nil {
				return err
			}
		case protocol.FormRequested:
			if _, err := c.Submit(ctx, threadID, protocol.FormAnswer{ID: event.ID, Answer: protocol.AnswerCancel}); err != nil {
				return err
			}
		case protocol.Error:
			// No turn may have started, as when the server has no model.
			return fmt.Errorf("%s: %s", event.Code, printable(event.Message))
		case protocol.TurnComplete:
			fmt.Println()
			if event.Status != protocol.Completed {
				return fmt.Errorf("turn %s: %s", event.Status, printable(event.Error))
			}
			return nil
		}
	}
}

// printable drops control characters, so that a model cannot drive the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}
