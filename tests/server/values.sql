-- Collations and conversions. datatypes.py says how each type is held, and text.py how text is.

CREATE SCHEMA sys;

CREATE COLLATION sys.ci_ai (provider = icu, deterministic = false, locale = 'und-u-ks-level1');
CREATE COLLATION sys.ci_as (provider = icu, deterministic = false, locale = 'und-u-ks-level2');
CREATE COLLATION sys.cs_ai (provider = icu, deterministic = false, locale = 'und-u-ks-level1-kc-true');
CREATE COLLATION sys.cs_as (provider = icu, locale = 'und');

CREATE FUNCTION sys.fail(number integer, message text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION USING ERRCODE = 'TSQL0', MESSAGE = message, HINT = number;
END $$;

-- A plain cast would drop the trailing spaces.
CREATE FUNCTION sys.whole(bpchar) RETURNS text LANGUAGE sql IMMUTABLE RETURN textin(bpcharout($1));

CREATE FUNCTION sys.narrow(text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace($1, '[^\x01-\x7f\xa0-\xff\U0010f7ff€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]', '?', 'g');

CREATE FUNCTION sys.within(value numeric, low numeric, high numeric, error integer) RETURNS numeric
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    IF value NOT BETWEEN low AND high THEN
        PERFORM sys.fail(error, 'The conversion resulted in an out-of-range value.');
    END IF;
    RETURN value;
END $$;

CREATE FUNCTION sys.fitting(value bytea, size integer) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    IF length(value) > size THEN
        PERFORM sys.fail(2628, 'String or binary data would be truncated.');
    END IF;
    RETURN value;
END $$;

CREATE FUNCTION sys.well_formed(value text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT AS $$
BEGIN
    IF NOT xml_is_well_formed_content(value) THEN
        PERFORM sys.fail(9400, 'XML parsing: the text is not well formed.');
    END IF;
    RETURN value;
END $$;

CREATE FUNCTION sys.to_utf16(value text) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN (SELECT coalesce(string_agg(set_byte(set_byte('\x0000', 0, unit & 255), 1, unit >> 8), '' ORDER BY place), '')
        FROM string_to_table(value, NULL) WITH ORDINALITY AS letters (letter, place),
             LATERAL (SELECT CASE WHEN ascii(letter) = x'10f7ff'::integer THEN 0
                                  WHEN ascii(letter) > 65535 THEN ascii(letter) - x'102000'::integer
                                  ELSE ascii(letter) END) AS units (unit));

-- The default style has six digits, and style 3 has seventeen. Both write three digits of exponent.
CREATE FUNCTION sys.float_text(value float8, exact boolean) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(CASE WHEN exact THEN ltrim(to_char(value, '9.9999999999999999EEEE'))
                           WHEN abs(value) >= 999999.5 THEN
                               regexp_replace(ltrim(to_char(value, '9.99999EEEE')), '\.?0*e', 'e')
                           ELSE to_char(value, '9.99999EEEE')::float8::text END,
                      '(e[-+])(\d\d)$', '\1' || '0' || '\2');

CREATE FUNCTION sys.offset_of(moment numeric) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN (scale(moment) + 1) / 2 * (1 - scale(moment) % 2 * 2);

CREATE FUNCTION sys.with_offset(utc bigint, minutes integer) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN round(utc::numeric, 2 * abs(minutes) - (minutes < 0)::integer);

CREATE FUNCTION sys.local_ticks(moment numeric) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN moment::bigint + sys.offset_of(moment) * 600000000::bigint;

CREATE FUNCTION sys.ticks(moment timestamp) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (extract(epoch FROM moment) + 62135596800) * 10000000;

CREATE FUNCTION sys.whole_seconds(ticks bigint) RETURNS timestamp LANGUAGE sql IMMUTABLE
RETURN date '0001-01-01' + (ticks / 864000000000)::integer + ticks % 864000000000 / 10000000 * interval '1 second';

CREATE FUNCTION sys.moment_text(ticks bigint, pattern text, digits integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN to_char(sys.whole_seconds(ticks), pattern)
       || CASE WHEN digits > 0 THEN '.' || left(lpad((ticks % 10000000)::text, 7, '0'), digits) ELSE '' END;

CREATE FUNCTION sys.offset_text(minutes integer) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN minutes < 0 THEN '-' ELSE '+' END || to_char(abs(minutes) * interval '1 minute', 'HH24:MI');

-- Reads ISO 8601 into a datetimeoffset, from which every other date and time type is converted.
CREATE FUNCTION sys.parse_moment(value text) RETURNS numeric LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
    part text[] := regexp_match(btrim(value), '^(\d{4}-\d\d?-\d\d?|\d{8})?[T ]?'
        '(?:((?:[01]?\d|2[0-3]):\d\d(?::[0-5]\d)?)(\.\d{1,9})?)? ?(?:Z|([-+])(\d\d):(\d\d))?$');
    minutes integer := coalesce((part[4] || '1')::integer * (part[5]::integer * 60 + part[6]::integer), 0);
BEGIN
    IF part IS NULL OR abs(minutes) > 840 THEN
        PERFORM sys.fail(241, 'Conversion failed when converting date and/or time from character string.');
    END IF;
    RETURN sys.with_offset(sys.ticks(coalesce(part[1], '1900-01-01')::date + coalesce(part[2], '00:00')::time)
                           + (coalesce(part[3], '0')::numeric * 10000000)::bigint - minutes * 600000000::bigint,
                           minutes);
END $$;
