/* The functions that keywords.c's table names. Each checks the value of a keyword, and fills its
 * operand or narrows its node's outline. */
#pragma once

#include "contracts/schema/compiler.h"

typedef void keyword_reader(struct keyword_use *use);

keyword_reader read_type, read_enum, read_const;
keyword_reader read_bound, read_divisor, read_limit, read_switch, read_names;
keyword_reader read_pattern, read_format;
keyword_reader read_schema, read_schema_list, read_schema_map;
keyword_reader read_properties, read_pattern_properties, read_items, read_additional_items;
keyword_reader read_dependent_names, read_dependencies;
keyword_reader read_reference, read_dynamic_reference, read_recursive_reference;
keyword_reader read_anchor, read_dynamic_anchor, read_recursive_anchor;
keyword_reader read_prose, read_file_marker;
