package data

import (
	"reflect"
	"strings"
	"testing"
)

const withWarmUp = `# method = sample (Default)
# num_warmup = 3
# save_warmup = true
# thin = 2
# algorithm = hmc
# engine = nuts
# max_depth = 10
# metric = unit_e
# stepsize = 0.5
lp__,divergent__,m.2.1,pair:1,other
0,1,9,9,9
0,1,9,9,9
0,0,0.25,-1,nan
0,1,0.5,-2,1
# Elapsed Time: 1 seconds
`

func TestDrawsFollowTheWarmUp(t *testing.T) {
	want := Draws{map[string][]float64{"m[2,1]": {0.25, 0.5}, "pair.1": {-1, -2}}, []bool{false, true}}
	if got, err := ReadFit(strings.NewReader(withWarmUp), "m[2,1]", "pair.1", "other", "absent"); err != nil || !reflect.DeepEqual(got.Draws, want) {
		t.Errorf("got %+v, %v", got.Draws, err)
	}
	for damaged, message := range map[string]string{"0.2x": `line 13: m[2,1] is "0.2x"`, "0,25": "6 values, under 5 headings"} {
		if _, err := ReadFit(strings.NewReader(strings.Replace(withWarmUp, "0.25", damaged, 1)), "m[2,1]"); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want %q", err, message)
		}
	}
}
