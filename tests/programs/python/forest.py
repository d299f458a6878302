"""A scikit-learn job: scales a table, clusters it and fits two models."""
import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

rng = np.random.default_rng(5)
features = rng.standard_normal((150_000, 30))
labels = (features[:, :5].sum(axis=1) + rng.standard_normal(len(features)) > 0).astype(np.int64)
scaled = StandardScaler().fit_transform(features)
clusters = KMeans(8, n_init=1, max_iter=30, random_state=0).fit_predict(scaled)
linear = LogisticRegression().fit(scaled, labels)
forest = RandomForestClassifier(6, max_depth=10, random_state=0).fit(scaled, labels)
print(round(linear.score(scaled, labels), 3), round(forest.score(scaled, labels), 3), len(set(clusters)))
