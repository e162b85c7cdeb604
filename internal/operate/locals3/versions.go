package locals3

import (
	"encoding/xml"
	"net/http"
	"strings"

	"github.com/johannesboyne/gofakes3"

	"github.com/s3lambda/s3lambda/functions/contract"
)

// listVersions answers ListObjectVersions with every match, on one page.
func (s *Server) listVersions(w http.ResponseWriter, r *http.Request, bucket string) {
	query := r.URL.Query()
	var listing struct {
		XMLName      xml.Name `xml:"ListVersionsResult"`
		EncodingType string   `xml:",omitempty"`
		IsTruncated  bool
		// Each entry names its own element.
		Entries []gofakes3.VersionItem
	}
	listing.EncodingType = query.Get("encoding-type")

	for _, object := range s.files.list(bucket) {
		if strings.HasPrefix(object.Key, query.Get("prefix")) {
			listing.Entries = append(listing.Entries, object.entry(listing.EncodingType))
		}
	}
	_ = xml.NewEncoder(w).Encode(listing) // If the answer is lost, the client asks again.
}

func (o Object) entry(encoding string) gofakes3.VersionItem {
	if encoding == "url" {
		o.Key = contract.EncodeKey(o.Key)
	}
	id, modified := gofakes3.VersionID(o.id()), gofakes3.NewContentTime(o.Uploaded)
	if o.isMarker {
		return &gofakes3.DeleteMarker{Key: o.Key, VersionID: id, IsLatest: o.isLatest, LastModified: modified}
	}
	return &gofakes3.Version{
		Key: o.Key, VersionID: id, IsLatest: o.isLatest, LastModified: modified, Size: o.Size, ETag: `"` + o.ETag + `"`,
	}
}
