#!/bin/sh
# Install the named programs and libraries (pango, graphviz, chromium, postgresql, venv) where they are missing.
set -eu

has() { command -v "$1" >/dev/null 2>&1; }

is_present() {
  case $1 in
    graphviz) has dot ;;
    chromium) has chromium || has chromium-browser || has google-chrome || [ -d "/Applications/Google Chrome.app" ] ;;
    postgresql) has initdb || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 ;;
    venv) "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null ;;
    pango)
      if [ "$(uname)" = Darwin ]; then
        has pango-view
      else
        libraries=$(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p)
        case $libraries in *libpangoft2*) ;; *) return 1 ;; esac
        case $libraries in *libharfbuzz-subset*) ;; *) return 1 ;; esac
      fi ;;
  esac
}

apt_packages="" brew_packages=""
for need in "$@"; do
  is_present "$need" && continue
  case $need in
    pango) apt="libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0" brew=pango ;;
    chromium) apt=chromium brew=google-chrome ;;
    venv) apt=python3-venv brew=python ;;
    *) apt=$need brew=$need ;;
  esac
  apt_packages="$apt_packages $apt" brew_packages="$brew_packages $brew"
done
[ -n "$apt_packages" ] || exit 0

if has apt-get; then
  echo "Installing with apt, because they are missing:$apt_packages"
  sudo=""
  [ "$(id -u)" = 0 ] || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $apt_packages >/dev/null
elif has brew; then
  echo "Installing with Homebrew, because they are missing:$brew_packages"
  brew install $brew_packages
else
  echo "Please install these with your package manager, then run make again:$brew_packages" >&2
  exit 1
fi
