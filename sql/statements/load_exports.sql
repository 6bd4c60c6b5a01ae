{# Merges some export tables of one report. An export covers each scope value in it from its first date to its
   last, and for each value and day the newest export that covers it wins, whatever order they arrive in. #}
{% from "statements/_ledger.sql" import begin, record %}
{% set names = inputs | map(attribute="export.name") | list %}
{% set this_report = "source = " ~ source | literal ~ " AND report = " ~ report.name | literal %}
{% set columns = report.columns | map("name") | join(", ") %}

{% macro scope_of(value) %}IFNULL(CAST({{ value }} AS STRING), ''){% endmacro %}

{% macro exported_rows(wanted) %}
  {% for input in inputs %}
  {{ "UNION ALL" if not loop.first }}
  SELECT
    {% for column in wanted %}
    {{ input.columns[column] }} AS {{ column | name }},
    {% endfor %}
    {{ scope_of(input.columns[report.scope]) }} AS _scope,
    {{ input.export.name | literal }} AS _export,
    {{ input.export.exported_at | literal }} AS _exported_at,
    {{ input.first_day | literal }} AS _first_day,
    {{ input.last_day | literal }} AS _last_day
  FROM {{ input.table }}
  {% endfor %}
{% endmacro %}

{% macro winners() %}
SELECT scope, day, export
FROM {{ coverage }}
CROSS JOIN UNNEST(GENERATE_DATE_ARRAY(GREATEST(first_day, {{ first | literal }}), LEAST(last_day, {{ last | literal }}))) AS day
WHERE {{ this_report }} AND first_day <= {{ last | literal }} AND last_day >= {{ first | literal }}
QUALIFY ROW_NUMBER() OVER (PARTITION BY scope, day ORDER BY exported_at DESC, export DESC) = 1
  AND {{ one_of("export", names) }}
{%- endmacro %}

{% macro delete_rows(pairs) %}
DELETE FROM {{ merged }} AS merged
WHERE merged.date BETWEEN {{ first | literal }} AND {{ last | literal }}
  AND EXISTS (
    SELECT 1 FROM {{ pairs }}
    WHERE {{ pairs }}.scope = {{ scope_of("merged." ~ report.scope | name) }} AND {{ pairs }}.day = merged.date
  );
{% endmacro %}

{{ begin(ledger, source, revision) }}

{% if remade %}
CREATE TEMP TABLE had_won AS
{{ winners() }};

{{ delete_rows("had_won") }}
{% endif %}

DELETE FROM {{ coverage }} WHERE {{ this_report }} AND {{ one_of("export", names) }};

{# Dates are in each advertiser's zone, and whether "the last 7 days" are too is not documented. If so, an advertiser
   further east starts a day after the table, and that day is no withdrawal. Once a report has shown such ranges, the
   day is spared in its recent exports, unless another scope has both it and the latest that any zone has finished. #}
CREATE TEMP TABLE covered AS
WITH scopes AS (
  SELECT
    _export, _exported_at, _scope, _first_day, _last_day,
    DATE_DIFF(MIN(date), _first_day, DAY) AS starts_late,
    DATE_DIFF(_last_day, MAX(date), DAY) AS ends_early,
    DATE_DIFF(DATE(_exported_at), _last_day, DAY) <= 2 AS is_recent
  FROM (
{{ exported_rows(["date"]) }}
  )
  WHERE date IS NOT NULL
  GROUP BY _export, _exported_at, _scope, _first_day, _last_day
),
tables AS (
  SELECT
    _export,
    COUNTIF(starts_late = 0 AND ends_early = 0) = 0 AND COUNTIF(starts_late = 0 AND ends_early = 1) > 0
      AND COUNTIF(is_recent AND starts_late = 1 AND ends_early = 0) > 0 AS is_staggered,
    COUNTIF(starts_late = 0 AND ends_early = 0 AND _last_day >= DATE(TIMESTAMP_SUB(_exported_at, INTERVAL 10 HOUR))) > 0
      AS is_level
  FROM scopes
  GROUP BY _export
),
staggered AS (
  SELECT _export FROM tables WHERE is_staggered
  UNION ALL
  SELECT export FROM {{ coverage }} WHERE {{ this_report }} GROUP BY export HAVING MIN(first_day) < MAX(first_day)
)
SELECT
  _export, _exported_at, _scope,
  IF(
    starts_late > 0 AND is_recent AND NOT is_level AND EXISTS (SELECT 1 FROM staggered),
    DATE_ADD(_first_day, INTERVAL 1 DAY),
    _first_day
  ) AS _first_day,
  _last_day
FROM scopes
JOIN tables USING (_export);

INSERT INTO {{ coverage }} (source, report, export, exported_at, scope, first_day, last_day)
SELECT {{ source | literal }}, {{ report.name | literal }}, _export, _exported_at, _scope, _first_day, _last_day
FROM covered;

CREATE TEMP TABLE won AS
{{ winners() }};

{{ delete_rows("won") }}
INSERT INTO {{ merged }} ({{ columns }})
SELECT {% for column in report.columns %}exported.{{ column | name }}{{ ", " if not loop.last }}{% endfor +%}
FROM (
{{ exported_rows(report.columns) }}
) AS exported
JOIN won ON won.export = exported._export AND won.scope = exported._scope AND won.day = exported.date;

{% if named %}
{% set described = (named.keys() | list + named.values() | list) | unique | list %}
CREATE TEMP TABLE sightings AS
SELECT {{ described | join(", ") }}, _exported_at AS exported_at, MAX(date) AS date
FROM (
{{ exported_rows(["date"] + described) }}
)
GROUP BY {{ described | join(", ") }}, exported_at;

CREATE TEMP TABLE newest AS
SELECT label, id, value, exported_at, date
FROM (
  SELECT label, id, value, exported_at, date FROM {{ labels }} WHERE source = {{ source | literal }}
  {% for label, id in named.items() %}
  UNION ALL
  SELECT {{ label | literal }}, CAST({{ id }} AS STRING), CAST({{ label }} AS STRING), exported_at, date FROM sightings
  {% endfor %}
)
WHERE id IS NOT NULL AND value IS NOT NULL
QUALIFY ROW_NUMBER() OVER (PARTITION BY label, id ORDER BY exported_at DESC, date DESC, value) = 1;

DELETE FROM {{ labels }} WHERE source = {{ source | literal }};

INSERT INTO {{ labels }} (source, label, id, value, exported_at, date)
SELECT {{ source | literal }}, label, id, value, exported_at, date FROM newest;
{% endif %}

{{ record(ledger, source, revision, entries) }}

COMMIT TRANSACTION;
