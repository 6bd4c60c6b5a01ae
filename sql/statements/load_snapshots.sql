{# Folds some days of each snapshot table into its newest rows, and into the history of its labels.
   `loads` have every snapshot from the first changed one on, so no later state is overwritten.
   What core has from the `withdrawn` days is forgotten: they were delivered again. #}
{% from "statements/_ledger.sql" import begin, record %}

{{ begin(ledger, source, revision) }}

{% for table, latest, loads, raw_days, last_day, withdrawn in folds %}
{% set names = table.fields | map(attribute="name") | join(", ") %}
{% set still_valid = " AND NOT " ~ one_of("seen_on", withdrawn) if withdrawn else "" %}
CREATE TEMP TABLE {{ table.core }}_snapshots AS
{% for load in loads %}
{{ "UNION ALL" if not loop.first }}
SELECT
  {% for column, expression in load.columns.items() %}
  {{ expression }} AS {{ column }}{{ "," if not loop.last }}
  {% endfor %}
FROM {{ load.table }}
WHERE {{ load.where }}
{% endfor %};

SELECT IF(COUNT(DISTINCT seen_on) = {{ raw_days | length }}, TRUE, ERROR('adferry: the plan is out of date'))
FROM {{ table.core }}_snapshots
WHERE {{ one_of("seen_on", raw_days) }};

CREATE TEMP TABLE {{ table.core }}_newest AS
SELECT {{ names }}, seen_on
FROM (
  SELECT {{ names }}, seen_on, 1 AS freshness FROM {{ table.core }}_snapshots
  UNION ALL
  SELECT {{ names }}, seen_on, 0 FROM {{ latest }}
  WHERE source = {{ source | literal }}{{ still_valid }}{{ " AND seen_on > " ~ last_day | literal if not table.keeps_dropped_rows }}
)
WHERE {{ table.key[0] }} IS NOT NULL
QUALIFY ROW_NUMBER() OVER (
  PARTITION BY {{ table.key | join(", ") }}
  ORDER BY seen_on DESC, freshness DESC, {{ names }}
) = 1{{ " AND seen_on = MAX(seen_on) OVER ()" if not table.keeps_dropped_rows }};

DELETE FROM {{ latest }} WHERE source = {{ source | literal }};

INSERT INTO {{ latest }} (source, {{ names }}, seen_on)
SELECT {{ source | literal }}, {{ names }}, seen_on FROM {{ table.core }}_newest;

{% if table.labels %}
{% set these_labels = "source = " ~ source | literal ~ " AND " ~ one_of("label", table.labels) %}
CREATE TEMP TABLE {{ table.core }}_changes AS
WITH sightings AS (
  SELECT label, id, value, seen_on, 0 AS freshness FROM {{ labels }} WHERE {{ these_labels }}{{ still_valid }}
  {% for label in table.labels %}
  UNION ALL
  SELECT {{ label | literal }}, {{ table.key[0] }}, {{ label }}, seen_on, 1 FROM {{ table.core }}_snapshots
  {% endfor %}
),
one_a_day AS (
  SELECT label, id, value, seen_on
  FROM sightings
  WHERE id IS NOT NULL AND value IS NOT NULL
  QUALIFY ROW_NUMBER() OVER (PARTITION BY label, id, seen_on ORDER BY freshness DESC, value) = 1
)
SELECT label, id, value, seen_on
FROM one_a_day
WHERE TRUE
QUALIFY value IS DISTINCT FROM LAG(value) OVER (PARTITION BY label, id ORDER BY seen_on);

DELETE FROM {{ labels }} WHERE {{ these_labels }};

INSERT INTO {{ labels }} (source, label, id, value, seen_on, valid_from, valid_to)
SELECT
  {{ source | literal }},
  label,
  id,
  value,
  seen_on,
  IF(ROW_NUMBER() OVER history = 1, DATE '0001-01-01', seen_on),
  IFNULL(DATE_SUB(LEAD(seen_on) OVER history, INTERVAL 1 DAY), DATE '9999-12-31')
FROM {{ table.core }}_changes
WINDOW history AS (PARTITION BY label, id ORDER BY seen_on);
{% endif %}

{% endfor %}
{{ record(ledger, source, revision, entries) }}

COMMIT TRANSACTION;
