{# For each distinct row of the doubted files: does the table have it as often as it would with them, or without?
   Rows are compared as text, since arrays and JSON cannot be grouped by. #}
{% set content = "TO_JSON_STRING(STRUCT(" ~ columns | map("name") | join(", ") ~ "))" %}
SELECT
  COUNT(*) AS distinct_rows,
  COUNTIF(in_table = in_others + in_doubted) AS present,
  COUNTIF(in_table = in_others) AS absent
FROM (
  SELECT
    COUNTIF(place = 'table') AS in_table,
    COUNTIF(place = 'doubted') AS in_doubted,
    COUNTIF(place = 'others') AS in_others
  FROM (
    SELECT 'table' AS place, {{ content }} AS content FROM {{ table }} WHERE {{ partitions }}
    UNION ALL
    SELECT 'doubted', {{ content }} FROM {{ doubted }}
    UNION ALL
    SELECT 'others', {{ content }} FROM {{ others }}
  )
  GROUP BY content
)
WHERE in_doubted > 0
