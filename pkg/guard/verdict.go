package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/keelson/keelson/pkg/manifest"
)

// Outcome says what becomes of a write.
type Outcome string

// The outcomes, from the mildest to the worst.
const (
	// Stays is shown to survive reconciles and ordinary syncs or upgrades.
	Stays Outcome = "stays"
	// UndoneLater lasts until a sync, upgrade, resume or repair.
	UndoneLater Outcome = "undone-later"
	// Unknown lacks evidence; the reason says which.
	Unknown Outcome = "unknown"
	// Undone is undone, wholly or in part, with nobody prompting it.
	Undone Outcome = "undone"
	// BlocksOwner stays, and the next reconcile or upgrade fails.
	BlocksOwner Outcome = "blocks-owner"
	// DestroysObject makes the owner delete the object to create it again.
	DestroysObject Outcome = "destroys-object"
)

func (o Outcome) rank() int {
	return slices.Index([]Outcome{Stays, UndoneLater, Unknown, Undone, BlocksOwner, DestroysObject}, o)
}

// Level says how loudly to warn.
type Level string

// The levels, from the mildest to the worst. The last two need acknowledgment.
const (
	None       Level = "none"
	Info       Level = "info"
	MayRevert  Level = "may-revert"
	WillRevert Level = "will-revert"
)

func (l Level) rank() int { return slices.Index([]Level{None, Info, MayRevert, WillRevert}, l) }

// Loss says whether stored data goes because of a write. It is empty if none does.
type Loss string

// The losses. Both need acknowledgment, whatever the outcome.
const (
	PossibleLoss Loss = "possible"
	CertainLoss  Loss = "certain"
)

func (l Loss) rank() int { return slices.Index([]Loss{PossibleLoss, CertainLoss}, l) }

// Result is what becomes of a write, or of all of them.
type Result struct {
	Outcome Outcome `json:"outcome"`
	Level   Level   `json:"level"`
	// When completes "It happens ...". It is empty for [Stays] and [Unknown].
	When     string `json:"when,omitempty"`
	Reason   string `json:"reason,omitempty"`
	DataLoss Loss   `json:"dataLoss,omitempty"`
}

// Worse reports whether r is worse than other.
func (r Result) Worse(other Result) bool {
	if r.Level != other.Level {
		return r.Level.rank() > other.Level.rank()
	}
	if r.Outcome != other.Outcome {
		return r.Outcome.rank() > other.Outcome.rank()
	}
	return r.DataLoss.rank() > other.DataLoss.rank()
}

// Join returns the worse of two results, with the worse of their losses.
func (r Result) Join(other Result) Result {
	if other.Worse(r) {
		r, other = other, r
	}
	if other.DataLoss.rank() > r.DataLoss.rank() {
		r.DataLoss = other.DataLoss
		r.Reason += " " + other.Reason
	}
	return r
}

func harmless(reason string) Result { return Result{Outcome: Stays, Level: None, Reason: reason} }
func stays(reason string) Result    { return Result{Outcome: Stays, Level: Info, Reason: reason} }
func unknown(reason string) Result  { return Result{Outcome: Unknown, Level: MayRevert, Reason: reason} }

func undone(reason, when string) Result {
	return Result{Outcome: Undone, Level: WillRevert, Reason: reason, When: when}
}

func later(reason, when string) Result {
	return Result{Outcome: UndoneLater, Level: MayRevert, Reason: reason, When: when}
}

func blocks(reason, when string) Result {
	return Result{Outcome: BlocksOwner, Level: WillRevert, Reason: reason, When: when}
}

func destroys(reason, when string) Result {
	return Result{Outcome: DestroysObject, Level: WillRevert, Reason: reason, When: when}
}

// Assessment is one write and what becomes of it.
type Assessment struct {
	Write
	Result
}

// Verdict is what becomes of a change. Its own Result is that of the worst write.
type Verdict struct {
	Result
	Headline string `json:"headline,omitempty"`
	// Summary is the headline and the reason. It is empty at level [None].
	Summary     string `json:"summary,omitempty"`
	RequiresAck bool   `json:"requiresAck"`
	// Key identifies what an acknowledgment is for. It changes with the object,
	// the owner, the written fields, and any outcome or reason; not with the time.
	// It is empty while evidence is pending.
	Key     string `json:"key,omitempty"`
	Pending bool   `json:"pending,omitempty"`

	Object manifest.Ref `json:"object"`
	// ResourceVersion is that of the object before the change.
	ResourceVersion string       `json:"resourceVersion,omitempty"`
	Owner           OwnerRef     `json:"owner,omitzero"`
	Through         manifest.Ref `json:"through,omitzero"`
	SyncPolicy      *SyncPolicy  `json:"syncPolicy,omitempty"`
	// Writes has the changed fields, grouped by result, and then each described write.
	Writes   []Assessment `json:"writes"`
	Remedies []Remedy     `json:"remedies,omitempty"`
	Missing  []Gap        `json:"missing,omitempty"`
}

// Confirms reports whether the change may go ahead, given the key that a person acknowledged, if any.
func (v Verdict) Confirms(acknowledged string) bool {
	return v.Key != "" && (!v.RequiresAck || acknowledged == v.Key)
}

// AfterTheWrite returns the verdict for a write that is made in any case. It leaves out the
// remedy of another field manager: repeating a write changes nothing, and takes no field over.
func (v Verdict) AfterTheWrite() Verdict {
	v.Remedies = slices.DeleteFunc(slices.Clone(v.Remedies), func(r Remedy) bool { return r.FieldManager != "" })
	return v
}

// sumUp derives all that follows from the writes.
func (v *Verdict) sumUp() {
	v.Result = harmless("")
	for i, w := range v.Writes {
		if i == 0 {
			v.Result = w.Result
		}
		v.Result = v.Join(w.Result)
	}
	v.RequiresAck = v.Level.rank() >= MayRevert.rank()
	if v.Level != None {
		v.Headline = v.headline()
		v.Summary = v.Headline + " " + v.Reason
	}
	if v.Pending {
		return
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", v.Object, v.Owner)
	for _, w := range v.Writes {
		fmt.Fprintf(hash, " %q %q %q %q %q", w.Scope, w.Paths, w.Outcome, w.Level, w.Reason)
	}
	v.Key = hex.EncodeToString(hash.Sum(nil)[:16])
}

func (v *Verdict) headline() string {
	warning := map[Loss]string{PossibleLoss: "This change may destroy data.", CertainLoss: "This change destroys data."}[v.DataLoss]
	switch {
	case warning == "":
		return v.outcomeInWords()
	case v.Outcome == Stays:
		return warning
	}
	return warning + " " + v.outcomeInWords()
}

func (v *Verdict) outcomeInWords() string {
	owned := v.Owner != OwnerRef{}
	who := "Its controller"
	if owned && v.Through == (manifest.Ref{}) && (v.Outcome != Undone || v.Level != Info) {
		who = v.Owner.String()
	}
	what := "this change"
	if slices.ContainsFunc(v.Writes, func(w Assessment) bool { return w.Outcome == Stays && w.Level == Info }) {
		what = "part of this change"
	}
	if v.DataLoss != "" && v.Writes[0].Scope == ScopeDelete && (v.Outcome == Undone || v.Outcome == UndoneLater) {
		return who + " will create the object again, but not its data."
	}
	switch v.Outcome {
	case DestroysObject:
		return who + " will delete this object and create it again."
	case BlocksOwner:
		return "This change will make " + who + " fail."
	case Undone:
		return who + " will undo " + what + "."
	case UndoneLater:
		return who + " will undo " + what + " later."
	case Unknown:
		if !owned {
			return "It is not known whether this change will last."
		}
		return who + " may undo " + what + "."
	default:
		if !owned {
			return "This change will last."
		}
		return "Managed by " + v.Owner.String() + ", and this change will last."
	}
}
