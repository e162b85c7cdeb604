// Package fakes3 gives tests an S3 on loopback.
package fakes3

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// The buckets of every Server. Input is versioned.
const (
	Input  = "input"
	Output = "output"
)

// Server is an S3 that lives as long as its test.
type Server struct {
	Client *s3.Client
	// Intercept, if set, sees each request first, and returns true if it answered.
	Intercept func(http.ResponseWriter, *http.Request) bool

	t       testing.TB
	backend *s3mem.Backend
}

// New starts a Server.
func New(t testing.TB) *Server {
	s := &Server{t: t, backend: s3mem.New()}
	s.check(s.backend.CreateBucket(Input))
	s.check(s.backend.CreateBucket(Output))
	s.check(s.backend.SetVersioningConfiguration(Input, gofakes3.VersioningConfiguration{Status: gofakes3.VersioningEnabled}))

	handler := gofakes3.New(s.backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.Intercept == nil || !s.Intercept(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.Client = s3.New(s3.Options{
		BaseEndpoint: &server.URL,
		Region:       "us-east-1",
		UsePathStyle: true,
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		Retryer:      aws.NopRetryer{},
	})
	return s
}

// Upload stores an input object and returns its version.
func (s *Server) Upload(key, content string) string {
	result, err := s.backend.PutObject(Input, key, map[string]string{"Content-Type": "text/plain"}, strings.NewReader(content), int64(len(content)), nil)
	s.check(err)
	return string(result.VersionID)
}

// Results returns the content of the output bucket, by key.
func (s *Server) Results() map[string]string {
	listing, err := s.backend.ListBucket(Output, nil, gofakes3.ListBucketPage{})
	s.check(err)
	results := map[string]string{}
	for _, entry := range listing.Contents {
		stored, err := s.backend.GetObject(Output, entry.Key, nil)
		s.check(err)
		content, err := io.ReadAll(stored.Contents)
		s.check(err)
		results[entry.Key] = string(content)
	}
	return results
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
