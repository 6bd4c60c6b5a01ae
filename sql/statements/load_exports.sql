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

{# Dates are in each advertiser's zone. In an export of the last few days, the range of an advertiser further east
   may start a day after the table's, so no rows on the first day is no withdrawal. It is one only if another scope
   has both that day and the latest that any zone can have finished, for then no range starts later. #}
INSERT INTO {{ coverage }} (source, report, export, exported_at, scope, first_day, last_day)
SELECT
  {{ source | literal }}, {{ report.name | literal }}, _export, _exported_at, _scope,
  IF(
    own_first > _first_day AND DATE_DIFF(DATE(_exported_at), _last_day, DAY) <= 2
      AND COUNTIF(own_first = _first_day AND own_last = _last_day AND own_last >= easternmost_yesterday)
        OVER (PARTITION BY _export) = 0,
    DATE_ADD(_first_day, INTERVAL 1 DAY),
    _first_day
  ),
  _last_day
FROM (
  SELECT
    _export, _exported_at, _scope, _first_day, _last_day, MIN(date) AS own_first, MAX(date) AS own_last,
    DATE(TIMESTAMP_SUB(_exported_at, INTERVAL 10 HOUR)) AS easternmost_yesterday
  FROM (
{{ exported_rows(["date"]) }}
  )
  WHERE date IS NOT NULL
  GROUP BY _export, _exported_at, _scope, _first_day, _last_day
);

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
