package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// credentialFiles are hidden in the home folder.
var credentialFiles = []string{
	// Keys, keyrings and password stores
	".ssh", ".gnupg", ".pki", ".password-store", ".local/share/keyrings", ".local/share/kwalletd", ".config/op", ".1password",
	".config/1Password", ".config/Bitwarden", ".config/Bitwarden CLI", ".config/sops", ".config/age", ".vault-token",
	".Xauthority", ".ICEauthority", "Library/Keychains",
	// Git and forges
	".netrc", ".authinfo", ".git-credentials", ".git-credential-cache", ".gitcookies", ".config/git/credentials", ".gcm",
	".config/gh", ".config/hub", ".config/glab-cli", ".config/tea", ".config/github-copilot",
	// Clouds
	".aws", ".azure", ".config/gcloud", ".gsutil", ".boto", ".s3cfg", ".oci", ".kube", ".minikube", ".docker", ".config/containers",
	".config/helm", ".config/doctl", ".config/hcloud", ".config/rclone", ".fly", ".config/netlify", ".local/share/com.vercel.cli",
	".wrangler", ".config/.wrangler", ".cloudflared", ".terraform.d", ".terraformrc", ".pulumi/credentials.json", ".databrickscfg",
	".config/stripe", ".config/configstore", ".kaggle", ".cache/huggingface/token",
	// Databases
	".pgpass", ".pg_service.conf", ".postgresql", ".my.cnf", ".mylogin.cnf", ".mongodb", ".snowsql", ".snowflake", ".dbt",
	// Package registries
	".pypirc", ".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".local/share/gem/credentials",
	".m2/settings-security.xml", ".config/composer/auth.json", ".composer/auth.json", ".config/pypoetry/auth.toml",
	// Delta, and the logins and conversations of harnesses
	".local/share/delta", "Library/Application Support/delta",
	".claude", ".claude.json", ".claude.json.backup", ".codex", ".gemini", ".local/share/opencode", ".copilot", ".env",
	// What was typed
	".bash_history", ".zsh_history", ".local/share/fish/fish_history", ".local/share/atuin", ".psql_history", ".mysql_history",
	".python_history", ".node_repl_history", ".rediscli_history",
	// Browsers, mail and chat
	".mozilla", ".config/mozilla", ".librewolf", ".thunderbird", ".config/google-chrome", ".config/google-chrome-beta",
	".config/chromium", ".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi", ".config/opera", ".config/Slack",
	".config/discord", ".config/Signal", ".var/app", "snap/firefox", "snap/chromium",
	"Library/Cookies", "Library/Safari", "Library/Mail", "Library/Messages", "Library/Containers", "Library/Group Containers",
	"Library/Application Support/Google/Chrome", "Library/Application Support/Chromium", "Library/Application Support/Firefox",
	"Library/Application Support/BraveSoftware", "Library/Application Support/Microsoft Edge", "Library/Application Support/Arc",
	"Library/Application Support/Slack",
}

// keyFolders may hold links to the real keys.
var keyFolders = []string{".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gh", ".config/gcloud", ".config/rclone"}

// programFolders stay readable, though they are in hidden ones.
var programFolders = []string{".claude/local", ".codex/packages", ".docker/bin", ".fly/bin"}

// systemCredentials matter when the runner is root, which still owns them inside.
var systemCredentials = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private", "/etc/letsencrypt", "/etc/krb5.keytab",
	"/etc/wireguard", "/etc/NetworkManager/system-connections", "/etc/kubernetes", "/etc/rancher", "/etc/mysql/debian.cnf",
	"/var/lib/docker", "/var/lib/kubelet", "/var/lib/postgresql", "/var/lib/mysql", "/var/backups",
}

// credentialVariables name files or folders that are hidden, unless the variable is allowed.
var credentialVariables = []string{
	"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG",
	"GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "DOCKER_CONFIG", "GH_CONFIG_DIR", "GNUPGHOME", "PASSWORD_STORE_DIR", "NETRC",
	"PGPASSFILE", "PGSERVICEFILE", "PGSSLKEY", "SOPS_AGE_KEY_FILE", "SSH_AUTH_SOCK", "XAUTHORITY", "HISTFILE",
	"CLAUDE_CONFIG_DIR", "CLAUDE_SECURESTORAGE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME",
}

// settingsFiles are needed by tools, yet often hold a token. A command sees them without it.
var settingsFiles = []string{
	".gitconfig", ".config/git/config", ".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pip/pip.conf", ".pip/pip.conf",
	".config/uv/uv.toml", ".condarc", ".config/go/env", ".cargo/config.toml", ".bundle/config", ".gradle/gradle.properties",
	".m2/settings.xml", ".profile", ".bashrc", ".bash_profile", ".zshenv", ".zprofile", ".zshrc", ".config/fish/config.fish",
}

func (p Policy) credentialPaths(home string, links resolver) []string {
	paths := inHome(home, credentialFiles)
	account := accountHome()
	if account != home {
		paths = append(paths, inHome(account, credentialFiles)...)
	}
	for _, name := range credentialVariables {
		if !p.allowsEnv(name) {
			paths = append(paths, filepath.SplitList(os.Getenv(name))...)
		}
	}
	paths = append(paths, linkedFiles(inHome(home, keyFolders))...)
	if os.Getuid() == 0 {
		paths = append(paths, systemCredentials...)
	}
	// A setting such as HISTFILE=/dev/null or GNUPGHOME=~ must not hide what everything needs.
	realHome := links.resolve(home).path
	return slices.DeleteFunc(paths, func(path string) bool {
		target := links.resolve(path).path
		return !filepath.IsAbs(path) || within(target, "/dev") || within(realHome, target)
	})
}

// linkedFiles finds the files that links in the given folders lead to, as ~/.ssh/id may lead into a folder of dotfiles.
func linkedFiles(folders []string) []string {
	var files []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			if entry.Type() == fs.ModeSymlink && isFile(path) {
				files = append(files, path)
			}
		}
	}
	return files
}
