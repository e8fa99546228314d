<?xml version="1.0" encoding="UTF-8"?>
{% set statuses = lines|map(attribute="status")|list %}
<testsuites>
  <testsuite name="tightrope check" tests="{{ lines|length }}" failures="{{ statuses.count('fail') }}" errors="{{ statuses.count('inconclusive') }}" skipped="0">
    <properties>
      <property name="run" value="{{ verdict.run }}"/>
      {% if verdict.baseline %}
      <property name="baseline" value="{{ verdict.baseline }}"/>
      {% endif %}
      <property name="judge" value="{{ judges }}"/>
    </properties>
    {% for line in lines %}
    <testcase classname="{{ line.suite }}" name="{{ line.name }} {{ line.requirement }}">
      {% if line.status == "fail" %}
      <failure type="fail" message="{{ line.reason }}">{{ line.reason }}</failure>
      {% elif line.status == "inconclusive" %}
      <error type="inconclusive" message="{{ line.reason }}">{{ line.reason }}</error>
      {% endif %}
      <system-out>Measured: {{ line.measured }}. {{ line.reason }}</system-out>
    </testcase>
    {% endfor %}
    <system-out>{{ verdict.notes|join("\n") }}
      {%- for one in verdict.newly_failing %}{{ "\n" }}Newly fails: {{ one.suite }}, {{ one.prompt_id }}: {{ one.prompt|shorten(200) }}{% endfor -%}
    </system-out>
  </testsuite>
</testsuites>
