#include "store/postgres/schema.h"

#include "base/macros.h"

/* One that has been released never changes. Times are milliseconds since 1970. Foreign keys are
 * checked at the commit, since a change's steps run in the order of their locks. */
const char *const postgres_migrations[] = {
    /* Pages and ranges rely on the order of bytes, whatever the database's locale. */
    "CREATE DOMAIN bytewise AS TEXT COLLATE \"C\";"
    "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql"
    "  AS $$ BEGIN RAISE EXCEPTION '%', TG_ARGV[0]; END $$;"
    "CREATE TABLE handgate_format (format BIGINT PRIMARY KEY);"
    "INSERT INTO handgate_format VALUES (0);"

};

const size_t postgres_format = COUNT(postgres_migrations);
