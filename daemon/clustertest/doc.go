// Package clustertest holds the tests of several daemons on one PostgreSQL database.
package clustertest
