# Stands in for the official PostgreSQL image: the same variables, volume and arguments.
FROM cf-test/base
ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin:/bin PGDATA=/var/lib/postgresql/data
USER postgres
ENTRYPOINT ["sh", "-c", "if [ ! -e $PGDATA ]; then \
        echo $POSTGRES_PASSWORD | initdb --no-sync --encoding=UTF8 --pwfile=/dev/stdin >/dev/null \
        && echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf \
        && echo create database $POSTGRES_DB | postgres --single >/dev/null; \
    fi \
    && exec postgres -c listen_addresses='*' -c unix_socket_directories=/tmp \"$@\"", "sh"]
