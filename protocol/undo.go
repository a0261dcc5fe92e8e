package protocol

import "fmt"

// Undo takes back the latest turns: at least one, and their files, their conversation or both.
type Undo struct {
	Turns        uint `json:"turns"`
	Files        bool `json:"files"`
	Conversation bool `json:"conversation"`
	// Conflicts says what to do with a file that has changed since. If it is
	// empty, such a file makes the op fail with CodeUndoConflict.
	Conflicts string `json:"conflicts,omitempty" op:"nullable"`
}

// Redo takes back the latest Undo.
type Redo struct {
	Conflicts string `json:"conflicts,omitempty" op:"nullable"`
}

// The ways to settle a conflict.
const (
	ConflictsKeep      = "keep"
	ConflictsOverwrite = "overwrite"
)

// The codes of an Error that ends an accepted Undo or Redo, which then changed nothing.
const (
	CodeUndoConflict = "undo_conflict"
	CodeUndoFailed   = "undo_failed"
)

// LeafMoved ends an Undo or a Redo, and gives the entry that the conversation now ends at.
type LeafMoved struct {
	EntryID string `json:"entry_id"`
	OpID    string `json:"op_id"`
	Rewind
}

// Rewind is what an Undo or a Redo did, or would do.
type Rewind struct {
	Redo  bool `json:"redo,omitempty"`
	Turns int  `json:"turns"`
	// FromSeq is the turn_started of the earliest of those turns, and Message the start of its message.
	FromSeq uint64 `json:"from_seq"`
	Message string `json:"message"`
	// Conversation reports that the turns leave the conversation, or return to it.
	Conversation bool `json:"conversation"`
	// Files has the conflicts first. It and Uncovered are cut short, by Omitted items in all.
	Files     List[FileChange] `json:"files"`
	Uncovered List[Uncovered]  `json:"uncovered"`
	Omitted   int              `json:"omitted,omitempty"`
	// Unfinished reports a rewind that a crash cut short. The thread's next op completes it.
	Unfinished bool `json:"unfinished,omitempty"`
}

// FileChange is what a Rewind does to one path.
type FileChange struct {
	// Path is relative to the workspace, if it lies inside. A folder's ends in a slash.
	Path   string `json:"path"`
	Action string `json:"action"`
	// Conflict reports a change that the turns did not make, or may not have made.
	Conflict bool `json:"conflict,omitempty"`
	// Patch is a unified diff from before the turns to after them.
	Patch string `json:"patch,omitempty"`
}

// The actions of a FileChange.
const (
	ActionRestore  = "restore"
	ActionRemove   = "remove"
	ActionRecreate = "recreate"
)

// Uncovered is a path that a Rewind leaves as it is, and why.
type Uncovered struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// HasConflict reports whether the op needs its Conflicts set.
func (r Rewind) HasConflict() bool { return len(r.Files) > 0 && r.Files[0].Conflict }

// Subject names what is taken back, as in `the files of 2 turns, from "fix it"`.
func (r Rewind) Subject() string {
	subject := fmt.Sprintf("the turn %q", r.Message)
	if r.Turns > 1 {
		subject = fmt.Sprintf("%d turns, from %q", r.Turns, r.Message)
	}
	if !r.Conversation {
		return "the files of " + subject
	}
	return subject
}

// Summary says what a finished rewind did, in a sentence.
func (r Rewind) Summary() string {
	if r.Redo {
		return "Redid " + r.Subject() + "."
	}
	return "Undid " + r.Subject() + "."
}

// Lines describes each path, one a line. A path that would not show as it is comes quoted.
func (r Rewind) Lines() (lines []string) {
	add := func(label, path, note string) {
		if quoted := fmt.Sprintf("%q", path); quoted != `"`+path+`"` {
			path = quoted
		}
		lines = append(lines, fmt.Sprintf("%-8s %s%s", label, path, note))
	}
	for _, file := range r.Files {
		if file.Conflict {
			add(file.Action, file.Path, " (may hold your own edits)")
		} else {
			add(file.Action, file.Path, "")
		}
	}
	for _, gap := range r.Uncovered {
		add("leave", gap.Path, " ("+gap.Reason+")")
	}
	if r.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", r.Omitted))
	}
	return lines
}
