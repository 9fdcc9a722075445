package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/cmd/atomicgen/internal/anyid"
	"github.com/atomicgen/atomicgen/worker"
	"github.com/spf13/cobra"
)

type layoutValue struct{ atomicgen.Layout }

func (v *layoutValue) Set(s string) error { return v.UnmarshalText([]byte(s)) }
func (v *layoutValue) Type() string       { return "layout" }

func layoutFlag(cmd *cobra.Command) *atomicgen.Layout {
	v := &layoutValue{atomicgen.Snowflake}
	cmd.Flags().Var(v, "layout", "layout of 64-bit IDs: a preset's name or a list of fields, as 'atomicgen layouts' shows")
	return &v.Layout
}

// orderedFlags choose a kind of ID that holds a time.
type orderedFlags struct {
	kind   *string
	layout *atomicgen.Layout
}

func addOrderedFlags(cmd *cobra.Command) orderedFlags {
	return orderedFlags{choiceFlag(cmd, "kind", "snowflake", "kind of ID", "snowflake", "kairos", "ulid", "uuid7"), layoutFlag(cmd)}
}

func (f orderedFlags) resolve(cmd *cobra.Command) (anyid.Kind, error) {
	kind := anyid.Kind(strings.TrimSuffix(*f.kind, "7"))
	if kind != anyid.Snowflake && cmd.Flags().Changed("layout") {
		return kind, usagef("--layout is for 64-bit IDs, not --kind %s", *f.kind)
	}
	return kind, nil
}

type rangeValue worker.Range

func (v *rangeValue) Type() string { return "FIRST-LAST" }

func (v *rangeValue) String() string {
	if *v == (rangeValue{}) {
		return ""
	}
	return fmt.Sprintf("%d-%d", v.First, v.Last)
}

func (v *rangeValue) Set(s string) error {
	from, to, _ := strings.Cut(s, "-")
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	if firstErr != nil || lastErr != nil || last < first {
		return errors.New("want two worker IDs, the lower first, as in 768-1023")
	}
	*v = rangeValue{First: first, Last: last}
	return nil
}

type choiceValue struct {
	value   string
	choices []string
}

func (v *choiceValue) String() string { return v.value }
func (v *choiceValue) Type() string   { return "string" }

func (v *choiceValue) Set(s string) error {
	if !slices.Contains(v.choices, s) {
		return fmt.Errorf("want one of %s", strings.Join(v.choices, ", "))
	}
	v.value = s
	return nil
}

func choiceFlag(cmd *cobra.Command, name, initial, usage string, choices ...string) *string {
	v := &choiceValue{initial, choices}
	cmd.Flags().Var(v, name, usage+": "+strings.Join(choices, ", "))
	return &v.value
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON, one object on each line")
}
