package helm

import (
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// EachFile calls visit with the files of a chart and of its sub-charts. A chart that cannot be loaded has none.
func (c *Chart) EachFile(visit func(name string, data []byte)) {
	l, err := c.load()
	if err != nil {
		return
	}
	walkCharts(l.chart, func(c *chart.Chart) {
		for _, file := range c.Raw {
			visit(file.Name, file.Data)
		}
	})
}
