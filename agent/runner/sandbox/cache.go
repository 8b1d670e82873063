package sandbox

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// cacheFolders maps a tool's variable to its folder in the cache.
var cacheFolders = map[string]string{
	"XDG_CACHE_HOME": "xdg", "GOCACHE": "go-build", "GOMODCACHE": "go-mod", "GOPATH": "go", "GOLANGCI_LINT_CACHE": "golangci-lint",
	"npm_config_cache": "npm", "NPM_CONFIG_CACHE": "npm", "npm_config_store_dir": "pnpm", "npm_config_devdir": "node-gyp",
	"YARN_CACHE_FOLDER": "yarn", "YARN_GLOBAL_FOLDER": "yarn-global", "BUN_INSTALL_CACHE_DIR": "bun", "DENO_DIR": "deno",
	"PIP_CACHE_DIR": "pip", "UV_CACHE_DIR": "uv", "POETRY_CACHE_DIR": "poetry", "CARGO_HOME": "cargo", "GRADLE_USER_HOME": "gradle",
	"NUGET_PACKAGES": "nuget", "DOTNET_CLI_HOME": "dotnet", "COMPOSER_CACHE_DIR": "composer", "BUNDLE_USER_CACHE": "bundler",
	"CCACHE_DIR": "ccache", "SCCACHE_DIR": "sccache", "CLANG_MODULE_CACHE_PATH": "clang",
}

// tempFolder is the command's TMPDIR. macOS cannot give a command a /tmp of its own.
func (p Policy) tempFolder() string {
	if runtime.GOOS == "darwin" {
		return darwinTempFolder(p.Dir)
	}
	return "/tmp"
}

func (p Policy) cacheFolder() string {
	if p.Cache == "" {
		return filepath.Join(p.tempFolder(), "cache")
	}
	return resolve(p.Cache).path
}

func (p Policy) cacheVariables(inherited []string) []string {
	cache := p.cacheFolder()
	maven := lookup(inherited, "MAVEN_OPTS") + " -Dmaven.repo.local=" + filepath.Join(cache, "maven")
	variables := []string{"MAVEN_OPTS=" + strings.TrimSpace(maven)}
	for name, folder := range cacheFolders {
		variables = append(variables, name+"="+filepath.Join(cache, folder))
	}

	// Browsers for tests are installed in the person's cache, and only read.
	usual, _ := os.UserCacheDir()
	for name, folder := range map[string]string{"PLAYWRIGHT_BROWSERS_PATH": "ms-playwright", "CYPRESS_CACHE_FOLDER": "Cypress"} {
		folder = filepath.Join(usual, folder)
		if lookup(inherited, name) == "" && isFolder(folder) {
			variables = append(variables, name+"="+folder)
		}
	}
	return append(variables, goProxy(inherited)...)
}

// goProxy makes Go take the modules that the person has already downloaded from there.
func goProxy(inherited []string) []string {
	config, _ := os.UserConfigDir()
	saved, _ := os.ReadFile(filepath.Join(config, "go", "env"))
	settings := slices.Concat(inherited, strings.Split(scrub(string(saved)), "\n"))

	gopath, _, _ := strings.Cut(lookup(settings, "GOPATH"), ":")
	gopath = cmp.Or(gopath, filepath.Join(homeFolder(), "go"))
	modules := cmp.Or(lookup(settings, "GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	downloads := url.URL{Scheme: "file", Path: filepath.Join(modules, "cache", "download")}
	if !isFolder(downloads.Path) {
		return nil
	}
	next := cmp.Or(lookup(settings, "GOPROXY"), "https://proxy.golang.org,direct") // Go's own default
	return []string{"GOPROXY=" + downloads.String() + "," + next}
}

// makeCache makes the cache, with links to the settings that Cargo and Gradle keep beside theirs.
func (p Policy) makeCache(home string) error {
	if p.Cache == "" {
		return nil
	}
	err := os.MkdirAll(p.Cache, 0o700)
	if err != nil {
		return err
	}
	// Commands write here, so no link of theirs may be followed out.
	cache, err := os.OpenRoot(p.Cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	for _, name := range []string{"cargo/config.toml", "gradle/gradle.properties", "gradle/init.d"} {
		settings := filepath.Join(home, "."+name)
		if exists(settings) {
			// These fail when the link is there already.
			_ = cache.Mkdir(filepath.Dir(name), 0o700)
			_ = cache.Symlink(settings, name)
		}
	}
	return nil
}
