{# A table that is one source's own has no source column. #}
SELECT {{ sources[0] | literal if is_own else "source" }} AS owner, CAST(advertiser_id AS STRING) AS advertiser, date,
  SUM(impressions) AS total
FROM {{ table }}
WHERE date >= {{ since | literal }} AND impressions > 0 AND advertiser_id IS NOT NULL
{{- " AND " ~ one_of("source", sources) if not is_own }}
GROUP BY owner, advertiser_id, date
