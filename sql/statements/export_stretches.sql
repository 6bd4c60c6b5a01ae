{# Each unbroken stretch of days for which a report's exports have covered an advertiser. #}
SELECT report, scope, MIN(first_day) AS first_day, MAX(last_day) AS last_day, MAX(first_day) AS last_export_from,
  MAX(exported_at) AS last_exported_at
FROM (
  SELECT
    report, scope, first_day, last_day, exported_at,
    COUNTIF(DATE_DIFF(first_day, covered_until, DAY) > 1)
      OVER (PARTITION BY report, scope ORDER BY first_day, last_day) AS stretch
  FROM (
    SELECT
      report, scope, first_day, last_day, exported_at,
      MAX(last_day) OVER (
        PARTITION BY report, scope ORDER BY first_day, last_day ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
      ) AS covered_until
    FROM {{ coverage }}
    WHERE source = {{ source | literal }} AND {{ one_of("report", reports) }} AND scope != ''
  )
)
GROUP BY report, scope, stretch
