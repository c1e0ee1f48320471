package figure

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// A Label is a line of text with any subscripts and superscripts. Labels can be joined with +.
// Only [Text] and [Name] should make one from a user's words.
type Label string

// These control characters lower the text, raise it, and bring it back.
const lower, raise, level = "\x01", "\x02", "\x03"

// Text returns a label that shows the text as it is, on one line.
func Text(text string) Label {
	return Label(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text))
}

// String gives the label without its typography.
func (l Label) String() string {
	return strings.Map(func(r rune) rune {
		for _, a := range alphabets {
			if a.italic <= r && r <= a.italic+a.last-a.first {
				return a.first + r - a.italic
			}
		}
		return r
	}, strings.NewReplacer(lower, "_", raise, "^", level, "").Replace(longScript.ReplaceAllString(string(l), "$1($2)")))
}

var longScript = regexp.MustCompile("(" + raise + ")([^" + level + "]+[+/][^" + level + "]+)")

// alphabets are the runs of letters that Unicode has in mathematical italics.
var alphabets = []struct{ first, last, italic rune }{{'h', 'h', 'ℎ'}, {'a', 'z', '𝑎'}, {'A', 'Z', '𝐴'}, {'α', 'ω', '𝛼'}}

func italic(text string) string {
	return strings.Map(func(r rune) rune {
		for _, a := range alphabets {
			if a.first <= r && r <= a.last {
				return a.italic + r - a.first
			}
		}
		return r
	}, text)
}

// tex formats this package's own words: between dollars letters are italic, and _{…} and ^{…} are scripts. The arguments are left as they are.
func tex(format string, args ...any) Label {
	parts := strings.Split(format, "$")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = strings.NewReplacer("_{", lower, "^{", raise, "}", level, italic("%s"), "%s").Replace(italic(parts[i]))
	}
	for i, arg := range args {
		if label, ok := arg.(Label); ok {
			args[i] = string(label)
		}
	}
	return Label(fmt.Sprintf(strings.Join(parts, ""), args...))
}

// number writes so many significant digits, with a true minus sign and powers of ten.
func number(x float64, digits int) Label {
	text := strconv.FormatFloat(x, 'e', digits-1, 64)
	mantissa, power, _ := strings.Cut(text, "e")
	exponent, _ := strconv.Atoi(power)
	if x, _ = strconv.ParseFloat(text, 64); x == 0 {
		return "0"
	} else if -4 < exponent && exponent < max(5, digits-9) || math.IsInf(x, 0) {
		text = strconv.FormatFloat(x, 'f', -1, 64)
	} else {
		x, _ = strconv.ParseFloat(mantissa, 64)
		text = strings.TrimPrefix(fmt.Sprint(x, "×"), "1×") + "10" + raise + strconv.Itoa(exponent) + level
	}
	return Label(strings.ReplaceAll(text, "-", "−"))
}

var (
	greek = map[string]string{
		"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "zeta": "ζ", "eta": "η", "theta": "θ", "kappa": "κ", "lambda": "λ",
		"mu": "μ", "nu": "ν", "xi": "ξ", "rho": "ρ", "sigma": "σ", "tau": "τ", "phi": "φ", "chi": "χ", "psi": "ψ", "omega": "ω",
	}
	transformed = regexp.MustCompile(`^([a-z]{1,12})\(([\w[\],]{1,12})\)$`)
	symbol      = regexp.MustCompile(`^([A-Za-z]+)(?:(\d+)|\[([\d,]+)\])?$`)
)

// longestName is the most characters that fit along an axis.
const longestName = 30

// Name sets a coordinate as a paper would: x1 and theta[2] get subscripts, and log(tau) a Greek letter. Any other name stays as it is.
func Name(name string) Label {
	if parts := transformed.FindStringSubmatch(name); parts != nil && Name(parts[2]) != Text(parts[2]) {
		return Label(parts[1]) + " " + Name(parts[2])
	}
	parts := symbol.FindStringSubmatch(name)
	if parts == nil || len(name) > longestName || len(parts[1]) > 1 && greek[parts[1]] == "" {
		if runes := []rune(name); len(runes) > longestName {
			name = string(runes[:longestName/2]) + "…" + string(runes[len(runes)-longestName/2+1:])
		}
		return Text(name)
	}
	if letter, ok := greek[parts[1]]; ok {
		parts[1] = letter
	}
	if index := parts[2] + parts[3]; index != "" {
		return Label(italic(parts[1]) + lower + index + level)
	}
	return Label(italic(parts[1]))
}
