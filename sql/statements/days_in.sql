SELECT DISTINCT DATE({{ column }}) AS day FROM {{ table }}
