package credential_test

import (
	"slices"
	"strings"
	"testing"

	"delta/protocol/credential"
)

// The secrets are made up, and put together here so that no scanner takes them for real ones.
const random = "x7Kp2mQ9vL4nR8sT1wY6zB3cD5fG0hJa"

func TestCredentialsAreMasked(t *testing.T) {
	upper := strings.ToUpper(random)
	for _, test := range []struct{ before, secret, after, kind string }{
		{"DELTA_KEY=", "dlg_" + strings.ToLower(random), " deltad task list", "Delta key"},
		{"钥匙", "dlg_op_" + random, "。", "Delta key"},
		{"https://delta.example/answer/", random + "abc", ".", "answer link"},
		{"", "whsec_" + random + "=", "", "webhook secret"},
		{`{"log":"id\n`, "AKIA" + upper[:16], `"}`, "AWS key"},
		{"aws_secret_access_key = ", random + "/K7+", "\r\n", "secret"},
		{"?key=", "AIza" + random + "abc", "&q=1", "Google key"},
		{"(", "ghp_" + random + "abcd", ")", "GitHub token"},
		{"", "github_pat_11" + random + "_" + random, "", "GitHub token"},
		{"", "glpat-" + random[:20], ".", "GitLab token"},
		{"", "xoxb-1234-5678-" + random, "", "Slack token"},
		{"https://hooks.slack.com/services/", "T000/B000/" + random, "", "Slack webhook"},
		{"", "sk_live_" + random, "", "Stripe key"},
		{"", "sk-ant-api03-" + random, "", "API key"},
		{"", "npm_" + random + "abcd", "", "API key"},
		{"", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0." + random, "", "signed token"},
		{"postgres://app:", "p@ss-word", "@db.example/app", "password"},
		{`-H "Authorization: Basic `, "dXNlcjpwYXNzd29yZA==", `"`, "token"},
		{"bearer ", random, "", "token"},
		{"export DB_PASSWORD='", "swordfish", "'", "secret"},
		{`DB_PASSWORD="`, "correct horse battery staple", `" make`, "secret"},
		{`{"user": "app", "password": "`, `sword\"fish; (x)`, `", "port": "5432"}`, "secret"},
		{`{\"password\":\"`, "swordfish", `\",\"a\":\"b\"}`, "secret"},
		{"passphrase = '", "open sesame", "'", "secret"},
		{"password: ", "hunter2", "\n", "secret"},
		{"DB_PASS=", "swordfish", "", "secret"},
		{"JWT_SIGNING_KEY=", random, "", "secret"},
		{"vault login --token ", random, " --quiet", "secret"},
		{`{"apiKey": "`, random, `"}`, "secret"},
		{"The staging password is ", "hunter2hunter2", ".", "secret"},
		{"key:\r\n", "-----BEGIN OPENSSH " + "PRIVATE KEY-----\r\n" + random + "\r\nab==\r\n-----END OPENSSH PRIVATE KEY-----", "\r\ndone", "private key"},
		{`"`, `-----BEGIN ` + `PRIVATE KEY-----\n` + random + `\n-----END PRIVATE KEY-----`, `\n"`, "private key"},
		{"", "-----BEGIN EC " + "PRIVATE KEY-----\n" + random + "\n" + random, "\nand it was cut off", "private key"},
	} {
		want := test.before + "[masked " + test.kind + "]" + test.after
		got, kinds := credential.Mask(test.before + test.secret + test.after)
		if got != want || !slices.Equal(kinds, []string{test.kind}) {
			t.Errorf("got %q %q, want %q", got, kinds, want)
		}
		if again, kinds := credential.Mask(want); again != want || kinds != nil {
			t.Errorf("%q is masked again, as %q", want, again)
		}
	}
}

func TestBothHalvesOfAnAWSKeyAreMaskedAndACommitHashStays(t *testing.T) {
	const hash = "3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376"
	id := "AKIA" + strings.ToUpper(random)[:16]
	for after, want := range map[string]string{"," + random + "/K7+abcd\r\n": ",[masked AWS key]\r\n", " " + hash: " " + hash} {
		if got, _ := credential.Mask(id + after); got != "[masked AWS key]"+want {
			t.Errorf("got %q, want it to end %q", got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"Fixed in 3eb6f2c585f5e1699204e3c3bdf7adc5c28cb376, see task 0b1c2d3e4f5a6b7c8d9e0f1a2b3c4d5e",
		"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
		"id 123e4567-e89b-12d3-a456-426614174000",
		"Keys start with dlg_ and the password is required",
		"the branch task-1042-fix-the-login-redirect and sk-learn-compatible-estimators",
		"max_token: 40960000, token := lexer.Next(), secret: ${VAULT_SECRET_2}",
		"API_KEY=$OPENAI_KEY PASSWORD=<yours> postgres://app:${PASS}@db/app",
		"https://example.com:8443/users/@lead and ssh://git@example.com:22/repo",
		`password: "${DB_PASS}", password = "", "password": "********", password: required, use --token instead`,
		`prompt("Password: ", hidden=True); say("done"); ask("Password:", "again")`,
		"The token is base64-encoded, and the secret is v2-compatible",
		"-----BEGIN PUBLIC KEY-----\n" + random + "\n-----END PUBLIC KEY-----",
	} {
		if got, kinds := credential.Mask(text); got != text || kinds != nil {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestKnownShapesAreFoundWhereverTheyStand(t *testing.T) {
	hex := strings.Repeat("0a1b2c3d", 8)
	for _, secret := range []string{
		"ghp_" + random + "abcd", "AKIA" + strings.ToUpper(random)[:16], "sk-proj-" + random, "sk-" + random, "dlg_" + strings.ToLower(random),
		"shpat_" + hex[:32], "dapi" + hex[:32], "lin_api_" + random + "abcd1234", "pul-" + hex[:40], "glrt-" + random[:20], "sntryu_" + hex,
	} {
		for _, around := range [][2]string{
			{"", ""}, {"use ", "."}, {"`", "`,"}, {"https://", "@host/repo"}, {"?a=b&key%3D", "&c"}, {`"x\n`, `\n"`}, {"\x1b[1;31m", "\x1b[0m"}, {"钥匙", "。"}, {"a\r\n+", "\r\n"},
		} {
			text := around[0] + secret + around[1]
			found := credential.Find(text)
			if len(found) != 1 || text[found[0].Start:found[0].End] != secret || found[0].Line != 1+strings.Count(around[0], "\n") {
				t.Errorf("in %q found %+v", text, found)
			}
		}
	}
}

func TestAGeneratedValueIsKnownByItsName(t *testing.T) {
	for _, form := range []string{`api_key = "%s"`, "DB_PASSWORD=%s", `{"token": "%s"}`, "login --token %s", "Authorization: Bearer %s", "postgres://app:%s@db/app"} {
		if got, _ := credential.MaskKnown(strings.Replace(form, "%s", random, 1)); strings.Contains(got, random) {
			t.Errorf("%q stays", got)
		}
	}
}

func TestCodeAndSpecificationsStay(t *testing.T) {
	for _, text := range []string{
		`password = "test"`, `{"password": "hunter2"}`, "POSTGRES_PASSWORD=postgres", "DB_PASSWORD=swordfish", `assert login(password="wrong-password-1")`,
		"postgres://user:password@localhost/db", "postgres://postgres:postgres@db:5432/app", `fmt.Sprintf("amqp://%s:%s@%s", a, b, c)`,
		"secret = generateSecretForUser2(id)", "token := base64EncodedAccessToken", `api_key = "test-key-1234567890"`, "secret_key = settings.OAUTH2_CLIENT_SECRET",
		"Authorization: Bearer YOUR_ACCESS_TOKEN_HERE", "xoxb-your-bot-token", "sk-learn-compatible-estimators-2", "The password is hunter2hunter2",
		`begin, end := "-----BEGIN ` + `PRIVATE KEY-----", "-----END PRIVATE KEY-----"`, "https://example.com/answer/how-do-i-rotate-a-key-without-any-downtime",
	} {
		if got, kinds := credential.MaskKnown(text); got != text || kinds != nil {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got, _ := credential.Mask(`password = "test"`); got != `password = "test"` {
		t.Errorf("a stand-in became %q", got)
	}
}

func TestJSONKeepsItsFormAndItsExactMembers(t *testing.T) {
	key := "ghp_" + random
	got, err := credential.MaskJSON([]byte(`{"n": 1.50, "a": ["x\n`+key+`", {"api_key": "`+random+`"}], "diff": {"b": "`+key+`"}, "c": "\u00e4"}`), "diff")
	want := `{"n": 1.50, "a": ["x\n[masked GitHub token]", {"api_key": "[masked secret]"}], "diff": {"b": "` + key + `"}, "c": "\u00e4"}`
	if string(got) != want || err != nil {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

// The later texts hold an opening at every turn, which must not make a pattern read the rest each time.
func BenchmarkMask(b *testing.B) {
	for name, line := range map[string]string{
		"log":    `{"type":"assistant","message":{"text":"ok  delta/store 0.41s, see task-1042 at https://example.com/a"},"usage":{"input_tokens":1200}}` + "\n",
		"tokens": "-eyJ-sk-AKIA", "names": "token=password:'", "blocks": "-----BEGIN " + "PRIVATE KEY-----", "addresses": "://a:b",
	} {
		text := strings.Repeat(line, 1<<20/len(line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				credential.Mask(text)
			}
		})
	}
}
