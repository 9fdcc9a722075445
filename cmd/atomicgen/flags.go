package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/atomicgen/atomicgen"
	"github.com/spf13/cobra"
)

type layoutValue struct{ atomicgen.Layout }

func (v *layoutValue) Set(s string) error { return v.UnmarshalText([]byte(s)) }
func (v *layoutValue) Type() string       { return "layout" }

func layoutFlag(cmd *cobra.Command) *atomicgen.Layout {
	v := &layoutValue{atomicgen.Snowflake}
	cmd.Flags().Var(v, "layout", "layout of 64-bit IDs: a name or a spec; see 'atomicgen layouts'")
	return &v.Layout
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
	return cmd.Flags().Bool("json", false, "print JSON, one object a line")
}
