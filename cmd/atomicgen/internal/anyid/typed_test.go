package anyid

import (
	"fmt"
	"strings"
	"testing"

	"github.com/atomicgen/atomicgen"
	"github.com/atomicgen/atomicgen/internal/keyed"
	"github.com/atomicgen/atomicgen/internal/testenv"
)

func keyring(t *testing.T, number int) *Keyring {
	secrets, err := keyed.ParseSecrets(fmt.Sprintf("%d:000102030405060708090a0b0c0d0e0f", number))
	testenv.Check(t, err)
	return &Keyring{Secrets: secrets}
}

// Digits alone are left out, since they are also the text of a small plain ID.
func TestKeyedTextThatIsCutOffIsNeverAnotherID(t *testing.T) {
	for _, number := range []int{0, 1, 17} {
		ring := keyring(t, number)
		for n := range 500 {
			v := OfID(atomicgen.ID(n))
			if n%2 == 1 {
				v = OfKairos(atomicgen.Kairos{6: 1, 14: byte(n >> 8), 15: byte(n)})
			}
			v.Prefix = []string{"order", "order", ""}[n%3]
			text, err := ring.Append(nil, v)
			testenv.Check(t, err)
			for lost := 1; lost < keyed.Len; lost++ {
				cut := string(text[:len(text)-lost])
				got, err := (&Parser{Keyring: ring}).Parse(cut)
				if err == nil && !allDigits(strings.TrimPrefix(cut, "order_")) {
					t.Fatalf("%s, the start of %s, was read as the %s %s", cut, text, got.Kind, got)
				}
			}
		}
	}
}

func TestAListOfPlainIDsIsNotTakenForCutOffText(t *testing.T) {
	const noCapitals = "order_24xj3sryhkfzqvwm33"
	p := Parser{Keyring: keyring(t, 0)}
	for i, text := range []string{noCapitals, "order_24xj3SRyHkFzqvwM33", noCapitals} {
		if _, err := p.Parse(text); (err != nil) != (i == 0) {
			t.Errorf("ID %d gave %v", i, err)
		}
	}
}

func TestOnlyTypedFormsFollowAPrefix(t *testing.T) {
	for suffix, want := range map[string]Kind{
		"0": Snowflake, "676996931091701602": Snowflake, "1234567890123": Snowflake, "1TdR6R7ZZmgKrVAjFL": Kairos,
		"01FWHE4YDGFK1SHH6W1G60EECF": ULID, "01fwhe4ydgfk1shh6w1g60eecf": UUID,

		"02": Unknown, "0JS9D3WVW07V2": Unknown, "2a9S8PvVkRw": Unknown, "00B0REF00028T5CY4TQKFF": Unknown,
		"005830E78000123456789ABCDEF": Unknown, "01FWHE4YDGFK1SHH6W1G60eecf": Unknown, "0x09652d1f37c01f62": Unknown,
		"017f22e2-79b0-7cc3-98c4-dc0c0c07398f": Unknown,
	} {
		if _, err := new(Parser).Parse(suffix); err != nil {
			t.Errorf("%s alone gave %v", suffix, err)
		}
		if got, err := new(Parser).Parse("order_" + suffix); got.Kind != want || (err == nil) != (want != Unknown) {
			t.Errorf("order_%s gave %+v, %v", suffix, got, err)
		}
	}
}

func TestATypedIDInAURLOrASentence(t *testing.T) {
	const id = "line_item_676996931091701602"
	parse := func(text string) (Value, error) {
		return (&Parser{Quoted: true}).Parse(strings.ReplaceAll(text, "@", id))
	}
	for text := range strings.FieldsSeq(`@. (@) [@]. <@> (@.) @, "@". {@}
		https://shop.example/items/@ https://my_host1234567890.example:8443/@/ shop.example/@.json /items/@/edit_billing_address
		https://shop.example/page_2?utm_source=mail&id=@#tab_1 https://shop.example/login?next=%2Fitems%2F@%3Fa%3D1
		https://shop.example/#/items/@?from=@&off=100% <https://shop.example/@>. [item](https://shop.example/@)`) {
		if got, err := parse(text); err != nil || got != (Value{Kind: Snowflake, ID: 676996931091701602, Prefix: "line_item"}) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
	if got, err := parse("https://shop.example/orders/order_7"); got.ID != 7 || err != nil {
		t.Errorf("a short ID gave %+v, %v", got, err)
	}
	for text, want := range map[string]string{
		"https://shop.example/@/user_24xj3SRyHkFzqvwM33":                  id + " user_24xj3SRyHkFzqvwM33",
		"https://shop.example/line_items/7":                               "nor a URL with a typed ID",
		"https://shop.example/order_12345678-79b0-7cc3-98c4-dc0c0c07398f": "no form",
		"https://shop.example/@...":                                       "after the prefix",
		"@...":                                                            "after the prefix",
		"@…":                                                              "after the prefix",
		"@,5":                                                             "after the prefix",
	} {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %+v, %v", text, got, err)
		}
	}
}
