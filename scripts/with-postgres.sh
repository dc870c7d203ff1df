#!/usr/bin/env bash
# Runs a command beside a fresh Postgres on loopback, which is removed afterwards.
#
#   scripts/with-postgres.sh cargo test --package pk-postgres -- --ignored real_postgres
#
# The command gets:
#   PK_TEST_POSTGRES_URL          the URL of a superuser, with its password
#   PK_TEST_POSTGRES_CERTIFICATE  the authority that vouches for the server as "localhost"
#   PK_TEST_POSTGRES_BIN          the folder of pg_dump, pg_restore and psql
#   PK_TEST_POSTGRES_CRASH        a program that stops the server without warning, and starts it again
#
# The first run installs Postgres into .components/, with micromamba from conda-forge.
set -euo pipefail

source "$(dirname "${BASH_SOURCE[0]}")/components.sh"

(($#)) || fail "usage: $0 COMMAND..."
install postgres postgresql
bin=$components/postgres/bin
folder=$(mktemp -d)
as_owner=()

stop() {
    if [[ -e $folder/data/postmaster.pid ]]; then
        "$folder/pg_ctl" stop --mode immediate || true
    fi
    rm -rf "$folder"
}
trap stop EXIT
trap 'exit 130' INT TERM

if ((EUID == 0)); then
    # Postgres refuses to run as root.
    as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
    if ! "${as_owner[@]}" test -x "$bin/postgres"; then
        # That user cannot enter this checkout, and an installation cannot be moved.
        (umask 022 && components=$folder install postgres postgresql)
        bin=$folder/postgres/bin
    fi
fi

new_key=("$bin/openssl" req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2)
"${new_key[@]}" -subj /CN=authority -keyout "$folder/ca.key" -out "$folder/ca.crt" 2>/dev/null
"${new_key[@]}" -subj /CN=localhost -keyout "$folder/server.key" -out "$folder/server.crt" \
    -CA "$folder/ca.crt" -CAkey "$folder/ca.key" \
    -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE 2>/dev/null
password=$("$bin/openssl" rand -hex 12)
echo "$password" >"$folder/password"
((EUID)) || chown nobody "$folder" "$folder/server.key" "$folder/server.crt" "$folder/password"

cat >"$folder/pg_ctl" <<END
#!/usr/bin/env bash
cd "$folder"
exec ${as_owner[*]:-} "$bin/pg_ctl" --pgdata data --log log --wait --silent "\$@" </dev/null
END
cat >"$folder/crash" <<END
#!/usr/bin/env bash
"$folder/pg_ctl" stop --mode immediate && "$folder/pg_ctl" start
END
chmod +x "$folder/pg_ctl" "$folder/crash"

(cd "$folder" && ${as_owner[@]+"${as_owner[@]}"} "$bin/initdb" --pgdata data --username postgres \
    --auth scram-sha-256 --pwfile password --encoding UTF8 --no-locale --no-sync >/dev/null)
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
cat >>"$folder/data/postgresql.conf" <<END
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
max_connections = 200
ssl = on
ssl_cert_file = '$folder/server.crt'
ssl_key_file = '$folder/server.key'
END
"$folder/pg_ctl" start || fail "Postgres did not start: $(cat "$folder/log")"

export PK_TEST_POSTGRES_URL=postgres://postgres:$password@127.0.0.1:$port/postgres
export PK_TEST_POSTGRES_CERTIFICATE=$folder/ca.crt
export PK_TEST_POSTGRES_BIN=$bin
export PK_TEST_POSTGRES_CRASH=$folder/crash
"$@"
