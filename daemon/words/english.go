package words

import (
	"cmp"
	"strings"
	"sync"
)

const stopWords = `a about after again all also am an and any are as at be because been before being both but by can
could did do does doing done during each few for from had has have having he her here hers herself him himself his how
i if in into is it its itself just me might more most must my myself no nor not of on only or other our ours ourselves
shall she should so some such than that the their theirs them themselves then there these they this those through to
too until us very was we were what when where which while who whom whose why will with would you your yours yourself`

// irregularForms are those that no stemmer reaches. Forms that are also common words of their own, such as bit, are
// left out.
const irregularForms = `arise:arose,arisen become:became begin:began,begun bend:bent blow:blew,blown break:broke,broken
bring:brought build:built burn:burnt buy:bought catch:caught child:children choose:chose,chosen come:came deal:dealt
dig:dug draw:drew,drawn dream:dreamt drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed
feel:felt fight:fought find:found fly:flew,flown foot:feet forbid:forbade,forbidden forget:forgot,forgotten
forgive:forgave,forgiven freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown hang:hung
hear:heard hide:hid,hidden hold:held index:indices keep:kept know:knew,known lead:led learn:learnt leave:left lend:lent
lose:lost make:made man:men matrix:matrices mean:meant meet:met mouse:mice override:overrode,overridden
overwrite:overwrote,overwritten pay:paid person:people rebuild:rebuilt rerun:reran rewrite:rewrote,rewritten
ride:rode,ridden ring:rang rise:risen run:ran say:said see:saw,seen seek:sought sell:sold send:sent shake:shook,shaken
shoot:shot show:shown shrink:shrank,shrunk sing:sang,sung sink:sank,sunk sit:sat sleep:slept speak:spoke,spoken
speed:sped spend:spent spin:spun stand:stood steal:stole,stolen stick:stuck strike:struck swim:swam,swum take:took,taken
teach:taught tear:tore,torn tell:told think:thought throw:threw,thrown tooth:teeth understand:understood
wake:woke,woken wear:wore,worn wife:wives win:won withdraw:withdrew,withdrawn woman:women write:wrote,written`

var stopWordSet = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(stopWords) {
		set[word] = true
	}
	return set
})

var baseForms = sync.OnceValue(func() map[string]string {
	bases := map[string]string{}
	for entry := range strings.FieldsSeq(irregularForms) {
		base, forms, _ := strings.Cut(entry, ":")
		for form := range strings.SplitSeq(forms, ",") {
			bases[form] = base
		}
	}
	return bases
})

func isStopWord(word string) bool { return stopWordSet()[word] }

func regular(word string) string { return cmp.Or(baseForms()[word], word) }

// withoutClitic drops the end of Delta's or we've, and makes one word of can't.
func withoutClitic(token string) string {
	token = strings.ReplaceAll(token, "’", "'")
	i := strings.LastIndexByte(token, '\'')
	switch strings.ToLower(token[i+1:]) {
	case "s", "m", "d", "ve", "re", "ll":
		if i > 0 {
			return token[:i]
		}
	case "t":
		return strings.ReplaceAll(token, "'", "")
	}
	return token
}
