// Package protocol defines what front ends and the engine say to each other:
// ops going in, events coming out, and the values that controllers return.
// It depends on the standard library alone. Package client carries it.
//
// An [Op] travels in an [OpEnvelope], and is answered by an [OpAccepted] or an
// [Error]. All that follows from it is an [Event] in the thread's log, in an
// [EventEnvelope]. Both are values, for a type switch.
//
// A [SendMessage] leads to a [TurnStarted], the turn's events and a
// [TurnComplete]. If no turn can start, as when no model is set up, there is
// an [Error] with the op's id instead, so a client must watch for both.
//
// Three events make the turn wait for an op:
//
//	ApprovalRequired    ApprovalDecision
//	FormRequested       FormAnswer
//	ToolCallRequested   DynamicToolResult
//
// A default on the wire is what an absent key means. Go's zero values are sent
// as they are, so set every field of an [Undo] or a [ChangeMode], and start a
// message from [NewSendMessage].
package protocol
