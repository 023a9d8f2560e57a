package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keelson/keelson/internal/proxy"
	"github.com/keelson/keelson/internal/report"
	"github.com/keelson/keelson/internal/terminal"
	"github.com/keelson/keelson/pkg/advice"
	"github.com/keelson/keelson/pkg/evidence"
	"github.com/keelson/keelson/pkg/guard"
)

// guardedRun is the report on a kubectl command. Its result is that of the worst write.
type guardedRun struct {
	guard.Result
	RequiresAck bool            `json:"requiresAck"`
	Verdicts    []guard.Verdict `json:"verdicts"`
	Refused     int             `json:"refused"`
	Errors      []advice.Advice `json:"errors,omitempty"`

	flags    *guardFlags
	recorder *evidence.Recorder
	// out gets the verdicts as text, and log all else.
	out, log io.Writer
	err      error
}

func (f *guardFlags) kubectl(cmd *cobra.Command, args []string) error {
	// As a plugin the command has said kubectl already, so the word may be left out.
	program := "kubectl"
	if strings.HasPrefix(filepath.Base(args[0]), program) {
		program, args = args[0], args[1:]
	}
	args, err := proxy.TakeConnectionFlags(args, f.connection)
	if err != nil {
		return err
	}
	c, err := f.connect(cmd)
	if err != nil {
		return err
	}
	defer c.close()
	if f.save != "" {
		if err := os.Mkdir(f.save, 0o700); err != nil {
			return fmt.Errorf("cannot save the evidence: %w", err)
		}
	}
	run := &guardedRun{Verdicts: []guard.Verdict{}, flags: f, recorder: c.recorder, out: cmd.ErrOrStderr(), log: cmd.ErrOrStderr()}
	child := exec.CommandContext(cmd.Context(), program, args...)
	child.Stdin, child.Stdout, child.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), run.log
	if f.dryRun || f.format == "json" {
		child.Stdout = run.log // the result is the report
	}
	if f.dryRun && f.format == "text" {
		run.out = cmd.OutOrStdout()
	}
	outcome, err := proxy.Run(cmd.Context(), child, proxy.Options{
		Config: c.config, Namespace: c.namespace, Gatherer: c.gatherer, Review: run.review, DryRun: f.dryRun,
	})
	if err = cmp.Or(err, run.err); err != nil {
		return err
	}
	// Commands such as kubectl set send nothing if the object has the value already, whoever holds it.
	if outcome.ExitCode == 0 && len(run.Verdicts) == 0 && proxy.HasFlag(args, "field-manager") {
		if outcome.Refused, err = run.reviewUnchanged(cmd.Context(), c, outcome.Read); err != nil {
			return err
		}
	}
	return run.finish(cmd.OutOrStdout(), outcome)
}

// reviewUnchanged judges the objects that a command found nothing to change in, and counts those that do not pass.
func (r *guardedRun) reviewUnchanged(ctx context.Context, c connection, read []evidence.Resource) (refused int, err error) {
	for _, at := range slices.Compact(read) {
		object, err := c.cluster.Read(ctx, at)
		if err != nil {
			continue // the command did without it too
		}
		change := guard.Change{Before: object, After: object}
		found := c.gatherer.Gather(ctx, change)
		if verdict := guard.Judge(change, found); verdict.RequiresAck && r.review(change, found, verdict) == proxy.Refuse {
			refused++
		}
	}
	return refused, r.err
}

func (r *guardedRun) review(change guard.Change, found guard.Evidence, verdict guard.Verdict) proxy.Decision {
	if r.flags.yes {
		verdict = verdict.AfterTheWrite()
	}
	if len(r.Verdicts) == 0 {
		r.Result = verdict.Result
	}
	r.Result = r.Join(verdict.Result)
	r.Verdicts, r.RequiresAck = append(r.Verdicts, verdict), r.RequiresAck || verdict.RequiresAck
	if verdict.Level != guard.None || r.flags.dryRun {
		r.err = cmp.Or(r.err, report.Verdict(r.out, verdict))
	}
	if r.flags.save != "" {
		r.err = cmp.Or(r.err, save(r.log, r.recorder, filepath.Join(r.flags.save, strconv.Itoa(len(r.Verdicts))), change, found))
	}
	switch {
	case r.err != nil:
		return proxy.Refuse
	case !verdict.RequiresAck || r.flags.yes || r.flags.dryRun:
		return proxy.Allow
	case confirm(r.log, "Make this write anyway?"):
		return proxy.Confirmed
	}
	return proxy.Refuse
}

// confirm asks on the terminal, if there is one. Standard input may be kubectl's manifests.
func confirm(log io.Writer, question string) bool {
	if !terminal.Is(log) {
		return false
	}
	keyboard, err := os.Open("/dev/tty")
	if err == nil {
		defer keyboard.Close()
	} else if keyboard = os.Stdin; !terminal.Is(keyboard) {
		return false
	}
	fmt.Fprint(log, question+" [y/N] ")
	reply, _ := bufio.NewReader(keyboard).ReadString('\n')
	reply = strings.ToLower(strings.TrimSpace(reply))
	return reply == "y" || reply == "yes"
}

func (r *guardedRun) finish(stdout io.Writer, outcome proxy.Outcome) (err error) {
	r.Refused, r.Errors = outcome.Refused, outcome.Errors
	failed := outcome.ExitCode != 0 && (outcome.Refused+outcome.Withheld == 0 || len(r.Errors) > 0)
	if failed && !r.RequiresAck {
		r.Result = guard.Result{Outcome: guard.Unknown, Level: guard.MayRevert, Reason: "kubectl failed, so not all of its writes were judged."}
	} else if len(r.Verdicts) == 0 {
		r.Result = guard.Result{Outcome: guard.Stays, Level: guard.None, Reason: "The command writes nothing."}
	}
	for _, why := range r.Errors {
		err = cmp.Or(err, report.Advice(r.log, why))
	}
	switch {
	case r.flags.format == "json":
		err = cmp.Or(err, report.JSON(stdout, r))
	case r.flags.dryRun:
		fmt.Fprintln(r.log, "keelson: this was a dry run, and nothing was written")
	case r.Refused > 0 && !terminal.Is(r.log):
		fmt.Fprintln(r.log, "keelson: there is no terminal to ask on; give --yes to make such a write anyway")
	}
	switch {
	case err != nil:
		return err
	case outcome.Unreached:
		return exitCannotRun
	case r.Refused > 0 || r.flags.dryRun && r.RequiresAck:
		return exitBlocked
	case failed:
		return exitCode(max(outcome.ExitCode, 1))
	}
	return nil
}
